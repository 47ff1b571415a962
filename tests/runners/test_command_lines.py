import pytest

from mouse.runners.command_lines import is_command, recognise

ENDS = """
/v/bin/python3.11 /v/bin/pytest -x tests
python -I -W error -m pytest
python -mpytest
python -m coverage run -m pytest
python -m unittest discover
python manage.py test
python /v/bin/behave
node /p/node_modules/.bin/jest -w 2 --watchAll=false
node --inspect /p/node_modules/vitest/vitest.mjs run
node /p/node_modules/mocha/bin/mocha.js
node /p/node_modules/.bin/playwright test
node --test
go test ./...
/r/bin/cargo +nightly test
ruby /g/bin/rspec spec
/g/bin/rspec
ruby -Itest test/cart_test.rb
java -cp x.jar org.codehaus.plexus.classworlds.launcher.Launcher -q verify
java -jar /p/gradle/wrapper/gradle-wrapper.jar :app:test
"""
WATCHES = """
python -m pytest --looponfail
node /p/node_modules/.bin/jest --watch
node /p/node_modules/.bin/vitest
node /p/node_modules/.bin/mocha -w
node --test --watch
node /p/node_modules/.bin/playwright test --ui
java -cp x.jar org.gradle.wrapper.GradleWrapperMain -t test
"""
OTHERS = """
vim pytest
grep -r pytest .
python -m pip install pytest
python -c pytest
python
python -m pytest --collect-only
python manage.py runserver
go build ./...
cargo check
npm test
java -cp x.jar org.gradle.launcher.daemon.bootstrap.GradleDaemon 8.5
"""


@pytest.mark.parametrize(("lines", "watches"), [(ENDS, False), (WATCHES, True), (OTHERS, None)])
def test_runners_are_told_from_watchers_and_other_programs(lines, watches):
    for line in lines.strip().splitlines():
        found = recognise(line.split(), is_interactive=True)
        assert (found and found.watches) is watches, line


def test_a_suites_own_command_counts():
    assert is_command(["/usr/bin/make", "test", "V=1"], ["make", "test"])
    assert is_command(["/bin/sh", "./check.sh"], ["./check.sh"])
    assert not is_command(["make", "docs"], ["make", "test"])
    assert not is_command(["make"], [])
