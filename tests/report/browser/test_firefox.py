"""One reader's way through the page in Firefox. Playwright cannot drive Debian's build, so Selenium does."""

import shutil

import pytest
from selenium.webdriver import Firefox, FirefoxOptions, FirefoxService
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

pytestmark = pytest.mark.services


@pytest.fixture
def firefox():
    program, driver = shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")
    assert program and driver, "this test needs Firefox and geckodriver on PATH"
    options = FirefoxOptions()
    options.binary_location = program
    options.add_argument("-headless")
    with Firefox(options, FirefoxService(driver)) as browser:
        yield browser


def test_a_view_is_read_filtered_sent_on_and_left_with_back(firefox, week):
    def texts(selector):
        return [one.text for one in firefox.find_elements(By.CSS_SELECTOR, selector) if one.is_displayed()]

    def click(selector):
        firefox.find_element(By.CSS_SELECTOR, selector).click()

    firefox.set_window_size(1280, 900)
    firefox.get(week.as_uri())
    assert texts(".totals strong") == ["3.49×", "2.47×", "1.30×", "1.20×", "0.80×"]
    assert texts("#sweeps li") == ["NumPy leads from N=4 to 32.", "Numba leads from N=100 to 6,400."]
    assert texts("#series .badge") == ["slower"] + ["healthy"] * 5

    click("input[value=jax]")
    firefox.find_element(By.NAME, "find").send_keys("gemm, nbody")
    click("th[data-key=numba] button")
    click(".heatmap tr:not([hidden]) td[data-framework=numba] button")
    sent = firefox.current_url
    firefox.get("about:blank")
    firefox.get(sent)
    assert texts("dialog h2") == ["nbody · Numba"] and "3.67 s" in texts("dialog dd")
    firefox.execute_script("history.back()")
    WebDriverWait(firefox, 60).until(lambda _: not texts("dialog h2"))
    assert texts(".heatmap tbody th") == ["nbody", "gemm"]
    assert texts(".totals strong")[0] == "2.33×" and "JAX" not in texts(".totals b")

    firefox.set_window_size(500, 800)  # It goes no narrower.
    WebDriverWait(firefox, 60).until(lambda _: texts(".heatmap.stacked"))
    WebDriverWait(firefox, 60).until(lambda _: firefox.execute_script("return window.scrollMaxX == 0"))
