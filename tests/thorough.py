"""The tests that run only with `--thorough`, so that CI stays within its time.

Each is a slow variant of a case that always runs: another version, tool or wording.
"""

import re

import pytest

_VARIANTS = re.compile(
    "|".join(
        map(
            re.escape,
            (
                "test_modules_choose_the_tests_and_every_kind_is_counted_and_can_be_run_again[_maven]",
                "test_jacoco[_gradle]",
                "test_a_stop_skips_the_next_test_and_all_clean_up_runs[gradle]",
                "test_the_zoo_on_every_path[python3.11",
                "test_swapped_bodies_fail_as_a_cold_start_does[python3.11",
                "test_the_plugins_on_every_path[python3.14",
                "test_a_hazard_falls_back_and_says_why[database]",
                "test_a_hazard_falls_back_and_says_why[session]",
                "test_written_files_cause_no_loop[a child, ",
                "test_projects_are_counted_past_a_broken_file_and_can_be_narrowed",
                "test_the_server_stops_even_if_playwright_must_be_killed",
                "test_the_projects_wrapper_with_its_options[nyc]",
                "test_coverage_and_workers_on_every_path",
                "test_a_managed_environment_is_found[poetry]",
                "test_a_hang_is_named_and_stopped[maven]",
                *(
                    f"test_a_timeout_that_does_not_repeat_is_flaky[{runner}]"
                    for runner in (
                        "cargo",
                        "gradle",
                        "jest",
                        "maven",
                        "mocha",
                        "playwright",
                        "vitest",
                    )
                ),
            ),
        )
    )
)


def is_thorough(item: pytest.Item) -> bool:
    return bool(item.get_closest_marker("thorough") or _VARIANTS.match(item.name))
