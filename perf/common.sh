# shellcheck shell=bash
# What the benchmarks share: their arguments, a scratch folder, and the table of medians.
export LC_ALL=C

fail() {
  echo "perf: $*" >&2
  exit 3
}

as_json=false
if [[ ${1-} == --json ]]; then
  as_json=true
  shift
fi
rounds=${1-5}
[[ $rounds =~ ^[1-9][0-9]*$ ]] || fail "the number of rounds must be a whole number above 0, not '$rounds'"
taskset -c 1 true 2>/dev/null || fail "testpmd needs CPUs 0 and 1"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export RUNTIME_DIRECTORY=$scratch

# lan_of_50 KEYS and torus_of_49 KEYS print a topology whose links have those keys, which are a JSON object.
lan_of_50() {
  jq -n --argjson keys "$1" '{lans: {lan: ({members: [range(50) | "n\(.)"]} + $keys)}}'
}

torus_of_49() {
  jq -n --argjson keys "$1" '{links: ([range(7) as $x | range(7) as $y | [$x, ($y + 1) % 7], [($x + 1) % 7, $y] |
    {key: "l\($x)\($y)-\(.[0])\(.[1])", value: ({between: ["n\($x * 7 + $y)", "n\(.[0] * 7 + .[1])"]} + $keys)}] | from_entries)}'
}

statistics='def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2; '

# print_table TITLE FIGURES_A_ROUND ROWS [JQ_OPTION...]: from $scratch/figures. Fails if a median misses its target.
print_table() {
  jq -n --slurpfile figures "$scratch/figures" --arg title "$1" --argjson step "$2" --argjson rounds "$rounds" "${@:4}" "$statistics"'
    def series(n): [$figures[range(n; $figures | length; $step)]];
    def ratio(a; b): [series(a), series(b)] | transpose | map(.[0] / .[1]);
    def row(name; values; target; met): values as $values |
      {name: name, median: ($values | median), least: ($values | min), most: ($values | max), target: target,
       verdict: ($values | median | met), values: $values};
    def verdict(ok): if ok then "met" else "MISSED" end;
    {version: 1, title: $title, rounds: $rounds, rows: ['"$3"']}' >"$scratch/table"
  if $as_json; then
    cat "$scratch/table"
  else
    jq -r '.rows[] | [.name, .median, .least, .most, .target, .verdict] | @tsv' "$scratch/table" | awk -F '\t' -v title="$1" '
      BEGIN { printf "%s\n%-44s %9s %9s %9s   %s\n", title, "", "median", "least", "most", "target" }
      { printf "%-44s %9.2f %9.2f %9.2f   %s %s\n", $1, $2, $3, $4, $5, $6 }
      END { print "" }'
  fi
  jq -e 'all(.rows[]; .verdict != "MISSED")' "$scratch/table" >/dev/null
}
