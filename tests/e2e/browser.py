"""Headless Chromium on a dashboard that lies on disk."""

import os
import shutil

import pytest

from project import FLAKECOV

pytest.importorskip("selenium", reason="python3-selenium is not installed")

from selenium import webdriver  # noqa: E402
from selenium.webdriver.chrome.service import Service  # noqa: E402
from selenium.webdriver.support.ui import WebDriverWait  # noqa: E402

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--window-size=1280,1000"]


class Browser:
    def __init__(self, profile):
        if not shutil.which("chromium") or not shutil.which("chromedriver"):
            pytest.skip("chromium and chromedriver are not installed")
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in FLAGS + [f"--user-data-dir={profile}"] + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        self.driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)

    def open(self, project):
        site = project.root.parent / "the site #1"
        done = project.sh(FLAKECOV, "dashboard", "--out", site)
        assert done.returncode == 0, done.stdout
        self.driver.get((site / "index.html").as_uri())
        self.wait_for("The last 7 days")

    def wait_until(self, condition):
        WebDriverWait(self.driver, 60, poll_frequency=0.05).until(lambda _: condition())

    def wait_for(self, heading):
        self.wait_until(lambda: any(text.startswith(heading) for text in self.texts("h1")))
        assert self.driver.get_log("browser") == []

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        return self.driver.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map((each) => each.textContent)", selector)
