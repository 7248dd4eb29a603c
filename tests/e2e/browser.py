"""Headless Chromium, in which no host name resolves."""

import os
import shutil
from unittest import mock

from selenium import webdriver


def is_installed():
    return bool(shutil.which("chromium") and shutil.which("chromedriver"))


def start():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for argument in (
        "--headless=new",
        "--no-sandbox",  # containers run the tests as root, which the sandbox refuses
        "--disable-dev-shm-usage",
        "--disable-gpu",
        "--disable-background-networking",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--window-size=1280,1100",
    ):
        options.add_argument(argument)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with mock.patch.dict(os.environ, {"no_proxy": "localhost"}):  # the driver listens there
        return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))
