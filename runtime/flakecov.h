/* Lets a home-made test harness tell flakecov where its cases start and end, so that each gets its own verdict.
 *
 *     flakecov_run_started();
 *     for (each case) flakecov_case_selected(name);
 *     for (each case) {
 *       flakecov_case_started(name, __FILE__, __LINE__);
 *       flakecov_case_finished(run(case) ? FLAKECOV_PASSED : FLAKECOV_FAILED, NULL);
 *     }
 *     flakecov_run_finished();
 *
 * There is nothing to link. In a program that flakecov did not build, or does not run, the calls do nothing. Make them
 * from one thread at a time. Texts are copied. This header is valid C89 and C++98, and may be copied into a project. */
#ifndef FLAKECOV_H
#define FLAKECOV_H

enum flakecov_outcome { FLAKECOV_PASSED, FLAKECOV_FAILED, FLAKECOV_CRASHED, FLAKECOV_TIMED_OUT, FLAKECOV_SKIPPED };

/* Up to the calls below, this is the private part that flakecov's own listeners share. */
enum flakecov_event {
  FLAKECOV_RUN_STARTED,
  FLAKECOV_RUN_FINISHED,
  FLAKECOV_SUITE_STARTED,
  FLAKECOV_SUITE_FINISHED,
  FLAKECOV_CASE_STARTED,
  FLAKECOV_CASE_FINISHED,
  FLAKECOV_CASE_SELECTED,
  FLAKECOV_CASE_DISABLED,
  FLAKECOV_CASE_MESSAGE,
  FLAKECOV_SELECTION_FINISHED
};

#if defined(__GNUC__) && defined(__ELF__)
#ifdef __cplusplus
extern "C"
#endif
    __attribute__((weak, visibility("hidden"))) void
    __flakecov_mark(enum flakecov_event event, const char* group, const char* text, const char* file, int number);
#define FLAKECOV_MARK(event, text, file, number) \
  (__flakecov_mark ? __flakecov_mark(event, "", text, file, number) : (void)0)
#else
#define FLAKECOV_MARK(event, text, file, number) ((void)(text), (void)(file), (void)(number))
#endif

/* Before the first case and its set-up. */
#define flakecov_run_started() FLAKECOV_MARK(FLAKECOV_RUN_STARTED, "custom", "", 0)

/* Optional: names a case that is due to run, so that it is reported if a crash keeps it from starting. */
#define flakecov_case_selected(name) FLAKECOV_MARK(FLAKECOV_CASE_SELECTED, name, "", 0)

/* `file` and `line` say where the case is defined, and may be NULL and 0. */
#define flakecov_case_started(name, file, line) FLAKECOV_MARK(FLAKECOV_CASE_STARTED, name, file, line)

/* `outcome` is a flakecov_outcome. `message` says what failed, and may be NULL. */
#define flakecov_case_finished(outcome, message) FLAKECOV_MARK(FLAKECOV_CASE_FINISHED, message, "", outcome)

/* After the last case and its tear-down. */
#define flakecov_run_finished() FLAKECOV_MARK(FLAKECOV_RUN_FINISHED, "", "", FLAKECOV_PASSED)

#endif
