-- A profile: the results of one outline. docs/profiles.md says what the columns mean.
CREATE TABLE profile (name TEXT NOT NULL, program TEXT NOT NULL, kernel TEXT NOT NULL, created TEXT NOT NULL,
                      fingerprint TEXT NOT NULL, planned_trials INTEGER NOT NULL);
CREATE TABLE files (path TEXT NOT NULL, content BLOB NOT NULL);
CREATE TABLE inputs (name TEXT NOT NULL, value TEXT NOT NULL);
CREATE TABLE facts (agent TEXT NOT NULL, kind TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL,
                    first_trial INTEGER NOT NULL, UNIQUE (agent, kind, name, value));
CREATE TABLE trials (number INTEGER PRIMARY KEY, task TEXT NOT NULL, repeat INTEGER NOT NULL, started TEXT NOT NULL,
                     duration_s REAL NOT NULL, failure TEXT);
CREATE TABLE trial_inputs (trial INTEGER NOT NULL REFERENCES trials, name TEXT NOT NULL, value TEXT NOT NULL);
CREATE TABLE evaluations (id INTEGER PRIMARY KEY, trial INTEGER NOT NULL REFERENCES trials, name TEXT NOT NULL,
                          tool TEXT NOT NULL, kind TEXT NOT NULL, agent TEXT NOT NULL, failure TEXT,
                          began_s REAL NOT NULL, ended_s REAL NOT NULL, detail TEXT);
CREATE TABLE notes (evaluation INTEGER NOT NULL REFERENCES evaluations, kind TEXT NOT NULL, text TEXT NOT NULL);
CREATE TABLE metrics (evaluation INTEGER NOT NULL REFERENCES evaluations, name TEXT NOT NULL, value REAL NOT NULL,
                      unit TEXT NOT NULL, better TEXT NOT NULL, margin REAL, limited INTEGER NOT NULL);
CREATE TABLE samples (evaluation INTEGER NOT NULL REFERENCES evaluations, series TEXT NOT NULL, time_s REAL NOT NULL,
                      value REAL NOT NULL);
