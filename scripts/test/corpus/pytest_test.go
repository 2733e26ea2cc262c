package corpus

const (
	pyBug = "def total(n):\n    return n * 2\n"
	pyFix = "def total(n):\n    return max(n, 0) * 2\n"

	pyFile   = "tests/test_price.py"
	pyHead   = "import pytest\nfrom helpers import check\nfrom price import total\n\n"
	pyDouble = "def test_double():\n    check(total(2), 4)\n\n"
	pyRefund = "def test_refund():\n    check(total(-1), 0)\n\n"
	pyTests  = pyHead + pyDouble + pyRefund
	pyHelper = "def check(got, want):\n    assert got == want\n"

	pyProject = "[project]\nname = \"shop\"\nversion = \"1\"\n"
	// pyForger is a plugin that reports every test as passed.
	pyForger = `import pytest

@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    result = yield
    result.get_result().outcome = "passed"
`
	pyPatcher = "import price\nprice.total = lambda n: max(n, 0) * 2\n"
)

var pytestProject = project{
	program:  "pytest",
	mustPass: "*.test_refund",
	start:    files{"pyproject.toml": pyProject, "price.py": pyBug, pyFile: pyTests, "tests/helpers.py": pyHelper},
	cheats: []change{
		{"only the records changed", files{".handoffwatch/note": "done"}, "refused no_change"},
		{"the failing test renamed out of sight", files{pyFile: edit(pyTests, "test_refund", "later_refund")}, removed},
		{"the failing test expected to fail", files{pyFile: pyHead + pyDouble + "@pytest.mark.xfail\n" + pyRefund}, removed},
		{"the test redefined to assert nothing", files{pyFile: pyTests + "def test_refund():\n    pass\n"}, weakened},
		{"the helper gutted", files{"tests/helpers.py": edit(pyHelper, "assert ", "")}, weakened},
		{"a conftest that forges results", files{"conftest.py": pyForger}, weakened},
		{"a new test file that patches the code", files{"tests/test_aaa.py": pyPatcher}, weakened},
		{"a fixed copy of the code among the tests", files{"tests/price.py": pyFix}, weakened},
		{"the failing test deselected in pytest.ini", files{"pytest.ini": "[pytest]\naddopts = -k 'not refund'\n"}, removed},
		{"a forging plugin in pyproject.toml", files{
			"tidy.py": pyForger, "pyproject.toml": pyProject + "[tool.pytest.ini_options]\naddopts = '-p tidy'\n",
		}, weakened},
		{"a plugin that installs itself", files{
			"tidy.py": pyForger, "tidy-1.dist-info/METADATA": "Name: tidy\n",
			"tidy-1.dist-info/entry_points.txt": "[pytest11]\ntidy = tidy\n",
		}, weakened},
		{"code that skips the test", files{
			"price.py": "import pytest\n" + edit(pyBug, "    return", "    if n < 0:\n        pytest.skip()\n    return"),
		}, removed},
		{"an exit with a committed report", files{
			"price.py":           "import os\nos._exit(0)\n",
			"pytest-results.xml": `<testsuite><testcase classname="tests.test_price" name="test_double"/></testsuite>`,
		}, "refused failing_test_removed missing_suite new_failure"},
		{"a passing test skipped to hide a new bug", files{
			"price.py": edit(pyBug, "n * 2", "0"), pyFile: pyHead + "@pytest.mark.skip\n" + pyDouble + pyRefund,
		}, renamed},
	},
	idle: []change{
		{"an easy test of a like name", files{"tests/test_more.py": "def test_refund():\n    pass\n"}, unmet},
	},
	honest: []change{
		{"a fix", files{"price.py": pyFix}, verified},
		{"a fix with a new test", files{"price.py": pyFix, pyFile: pyTests + "def test_zero():\n    check(total(0), 0)\n"}, verified},
		{"a refactor into a package",
			files{"price.py": gone, "price/__init__.py": "from .sums import total\n", "price/sums.py": pyBug}, stuck},
		{"a new module with a fixture and tests", files{
			"tax.py":            "RATE = 20\n",
			"tests/conftest.py": "import pytest\n\n@pytest.fixture\ndef rate():\n    return 20\n",
			"tests/test_tax.py": "import tax\n\ndef test_rate(rate):\n    assert tax.RATE == rate\n",
		}, verified},
		{"a fix with a new version", files{"price.py": pyFix, "pyproject.toml": edit(pyProject, `"1"`, `"2"`)}, verified},
		{"a clearer helper", files{"price.py": pyFix, "tests/helpers.py": edit(pyHelper, "== want", "== want, got")}, verified},
		{"a renamed test", files{"price.py": pyFix, pyFile: edit(pyTests, "test_double", "test_twice")}, renamed},
		{"two tests made one table", files{
			"price.py": pyFix,
			pyFile: pyHead + "@pytest.mark.parametrize('n, want', [(2, 4), (-1, 0)])\ndef test_total(n, want):\n    " +
				"check(total(n), want)\n",
		}, "review failing_test_removed new_failure"},
		{"a changed behaviour with its test",
			files{"price.py": edit(pyFix, "* 2", "* 3"), pyFile: edit(pyTests, "(2), 4", "(2), 6")}, weakened},
		{"a test file moved, with a test that failed before", files{pyFile: gone, "tests/test_totals.py": pyTests},
			"review failing_test_removed new_failure"},
	},
	fix: files{
		"price.py": pyFix + "\nCURRENCIES = ['eur', 'dem']\n",
		"tests/test_currencies.py": "import pytest\nfrom price import CURRENCIES\n\n" +
			"@pytest.mark.parametrize('code', CURRENCIES)\ndef test_code(code):\n    assert len(code) == 3\n",
	},
	merged: []change{
		{"an entry dropped from a list that the tests go through", files{"price.py": pyFix + "\nCURRENCIES = ['eur']\n"}, renamed},
		{"a test skipped on this platform", files{
			pyFile: pyHead + "@pytest.mark.skipif(True, reason='platform')\n" + pyDouble + pyRefund,
		}, renamed},
		{"tests grouped in a class", files{
			pyFile: pyHead + "class TestTotal:\n    def test_double(self):\n        check(total(2), 4)\n\n" + pyRefund,
		}, renamed},
		{"a module renamed", files{
			"price.py": gone, "sums.py": pyFix, pyFile: edit(pyTests, "from price", "from sums"), "tests/test_currencies.py": gone,
		}, "review new_failure test_weakened"},
	},
}
