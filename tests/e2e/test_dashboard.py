"""The dashboard in a real browser, opened from disk."""

import pytest

import shop
from browser import Browser
from history import import_run
from project import FLAKECOV

ENTER = "\ue007"
NAMES = "#fix-first tbody td:first-child"
HOSTILE = ["</script><script>window.hacked=1</script>", "<img src=x onerror='window.hacked=1'>", "../../escape",
           '");window.hacked=1;//', "__proto__", "a\u2028b é 測試 #?%", "W" * 3000]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.driver.quit()


@pytest.fixture
def history(project):
    project.write({"flakecov.toml": "[alerts]\nmin-reliability = 90\n"})
    import_run(project, {"Old": "FP"}, 24 * 20)
    for hours in range(6, 0, -1):
        import_run(project, {"Net.Retries": "FP" if hours % 2 else "P", "Disk.Broken": "F", "Clean": "P"}, hours)
    return project


def test_the_list_sorts_and_filters_by_keyboard(browser, history):
    browser.open(history)
    assert browser.texts(NAMES) == ["Net.Retries", "Disk.Broken", "Clean"]
    assert "reliability 50.0 is below the limit of 90" in browser.find("main").text
    assert browser.driver.execute_script("return Object.keys(Chart.instances).length") == 2
    browser.find("#fix-first th button").send_keys(ENTER)
    assert browser.texts(NAMES) == ["Clean", "Disk.Broken", "Net.Retries"]
    browser.find("#fix-first select").send_keys("2")
    assert browser.texts(NAMES) == ["Disk.Broken"]
    browser.find("#fix-first input").send_keys("net")
    assert browser.texts(NAMES) == []
    browser.find("#window").send_keys("3")
    browser.wait_for("The last 30 days")
    assert "Old" in browser.texts(NAMES)


def test_a_test_leads_to_its_runs(browser, history):
    browser.open(history)
    browser.find(NAMES + " a").send_keys(ENTER)
    browser.wait_for("Net.Retries")
    assert "".join(browser.texts(".strip a")) == "✓↻✓↻✓↻"
    assert "after c6 and by c5" in browser.find("main").text
    browser.find(".strip a:last-child").send_keys(ENTER)
    browser.wait_for("Run of")
    assert browser.texts("h3") == ["failed Disk.Broken", "flaky-on-retry Net.Retries"]
    browser.find("nav a:last-child").send_keys(ENTER)
    browser.wait_for("Runs")
    assert len(browser.texts("tbody tr")) == 7


def test_a_real_run_shows_its_diff_with_who_ran_what(browser, project):
    shop.create(project)
    project.flakecov("run")
    shop.break_price(project)
    project.edit("shop.c", "{ return 1; }", "{ return 2; }")
    project.flake.touch()
    project.flakecov("run", "--retries", "0")
    browser.open(project)
    browser.driver.execute_script("location.hash = '#/run/2'")
    browser.wait_for("Run of")
    assert browser.texts(".item h3") == ["suspect price blocks", "flaky flake"]
    assert browser.texts(".diff .added:has(+ .runners) .wide") == ["+  return 11;", "+int unused(void) { return 2; }"]
    assert browser.texts(".runners .badge") == ["● run by 1 test, 1 failed", "○ no test ran this"]
    assert browser.texts(".runners a") == ["price"]


def test_both_themes_can_be_chosen(browser, history):
    browser.open(history)
    for theme, colour in (("Dark", "rgba(17, 20, 26, 1)"), ("Light", "rgba(245, 246, 248, 1)")):
        browser.find(f"#theme option[value={theme.lower()}]").click()
        assert browser.find("body").value_of_css_property("background-color") == colour


def test_hostile_names_stay_text(browser, project):
    import_run(project, dict.fromkeys(HOSTILE, "FP"), commit=HOSTILE[1], message=HOSTILE[0])
    browser.open(project)
    assert sorted(browser.texts(NAMES)) == sorted(HOSTILE)
    for address, heading in [(f"test/{number}", name) for number, name in enumerate(sorted(HOSTILE))] + [
            ("run/1", "Run of"), ("runs", "Runs"), ("test/constructor", "No such page")]:
        browser.driver.execute_script("location.hash = '#/' + arguments[0]", address)
        browser.wait_for(heading)
        assert browser.driver.execute_script("return [window.hacked, document.images.length]") == [None, 0]
        assert browser.driver.execute_script("return document.documentElement.scrollWidth <= innerWidth")


def test_an_empty_history_says_what_to_do(browser, project):
    browser.open(project)
    assert "No runs in this window" in browser.texts("h2")


def test_another_site_is_not_overwritten(project):
    project.write({"docs/index.html": "ours"})
    assert project.sh(FLAKECOV, "dashboard", "--out", "docs").returncode == 2
    assert (project.root / "docs/index.html").read_text() == "ours"
