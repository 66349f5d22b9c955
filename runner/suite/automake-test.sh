# Automake runs this through TESTS_ENVIRONMENT, with a test's driver, "--" and the test's command as its arguments.
# flakecov puts two assignments above it: `folder` for its notes, and `launcher`, the quoted words that trace a test.
# shellcheck shell=sh disable=SC2154

# LOG_DRIVER may start with assignments, which are mere words here.
start=
case $1 in
  [A-Za-z_]*=*) start='env' ;;
esac

# The old serial harness, or a Makefile that is not Automake's.
case " $* " in
  *" --trs-file "*" -- "*) ;;
  *) exec $start "$@" ;;
esac

unset TESTS_ENVIRONMENT
files=$(mktemp "$folder/XXXXXX") || exit
printf '%s\0' "$(pwd -P)" "$@" >"$files.words"
env -0 >"$files.environment"
echo "$files" >>"$folder/order"

previous=
for word; do
  shift
  set -- "$@" "$word"
  [ "$previous" = traced ] && continue
  [ "$previous" = --trs-file ] && results=$word
  previous=$word
  if [ "$word" = -- ]; then
    eval "set -- \"\$@\" env FLAKECOV_TRACE= $launcher -f \"\$files\" --"
    previous=traced
  fi
done
$start "$@" || exit

# make would stop at the first folder with a failure, and its own failure would then say nothing. So it is told that the
# failure was expected, and flakecov puts the true results back afterwards.
cp "$results" "$files.trs" && sed -E 's/^(:test-result: *)(FAIL|XPASS|ERROR)/\1XFAIL/' "$files.trs" >"$results"
