# shellcheck shell=bash
# What the benchmarks share: their argument, a scratch folder, and the table of medians.
export LC_ALL=C

fail() {
  echo "perf: $*" >&2
  exit 3
}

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
  jq -nr --slurpfile figures "$scratch/figures" --argjson step "$2" "${@:4}" "$statistics"'
    def series(n): [$figures[range(n; $figures | length; $step)]];
    def ratio(a; b): [series(a), series(b)] | transpose | map(.[0] / .[1]);
    def row(name; values; target; met): [name, (values | median, min, max), target, (values | median | met)];
    def verdict(ok): if ok then "met" else "MISSED" end;
    '"$3"' | @tsv' | awk -F '\t' -v title="$1" '
    BEGIN { printf "%s\n%-32s %8s %8s %8s   %s\n", title, "", "median", "least", "most", "target" }
    { printf "%-32s %8.2f %8.2f %8.2f   %s %s\n", $1, $2, $3, $4, $5, $6; missed += $6 == "MISSED" }
    END { exit missed != 0 }'
}
