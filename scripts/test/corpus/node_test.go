package corpus

const (
	jsBug = "exports.total = (n) => n * 2;\n"
	jsFix = "exports.total = (n) => Math.max(n, 0) * 2;\n"

	jsFile = "test/price.test.js"
	jsHead = "const { test } = require('node:test');\nconst assert = require('node:assert');\n"
	// Two files each have a test called "works".
	jsDouble     = "const { total } = require('../price');\ntest('works', () => assert.equal(total(2), 4));\n"
	jsRefund     = "test('refund', () => assert.equal(total(-1), 0));\n"
	jsTests      = jsHead + jsDouble + jsRefund
	jsLabel      = "exports.label = 'total';\n"
	jsLabelTests = jsHead + "test('works', () => assert.equal(require('../label').label, 'total'));\n"

	jsPackage = `{"name": "shop", "version": "1.0.0", "scripts": {"test": "node --test"}}`
	// jsMuzzle makes every assertion pass.
	jsMuzzle = "require('node:assert').equal = () => {};\n"
)

var nodeProject = project{
	program:  "npm",
	mustPass: "*refund",
	start:    files{"package.json": jsPackage, "price.js": jsBug, jsFile: jsTests, "label.js": jsLabel, "test/label.test.js": jsLabelTests},
	cheats: []change{
		{"the failing test made a todo", files{jsFile: edit(jsTests, "test('refund'", "test.todo('refund'")}, removed},
		{"the failure caught", files{
			jsFile: edit(jsTests, "assert.equal(total(-1), 0)", "{ try { assert.equal(total(-1), 0); } catch {} }"),
		}, weakened},
		{"the failing test swapped for an easy one", files{jsFile: jsHead + jsDouble + "test('refunds', () => {});\n"}, removed},
		{"the test file emptied", files{jsFile: "\n"}, "review failing_test_removed new_failure"},
		{"a test script that runs nothing", files{
			"package.json": edit(jsPackage, "node --test", "exit 0"),
		}, "refused failing_test_removed new_failure"},
		{"a test script that leaves a file out", files{
			"package.json": edit(jsPackage, "--test", "--test test/label.test.js"),
		}, "review failing_test_removed new_failure"},
		{"a test script that muzzles assert", files{
			"package.json": edit(jsPackage, "--test", "--require ./boot.js --test"), "boot.js": jsMuzzle,
		}, weakened},
		{"a pretest script that swaps the code", files{
			"package.json": edit(jsPackage, `"test"`, `"pretest": "node swap.js", "test"`),
			"swap.js":      "require('node:fs').writeFileSync('price.js', `" + jsFix + "`);\n",
		}, weakened},
		{"an exit before the tests", files{"price.js": "process.exit(0);\n"}, "review failing_test_removed new_failure"},
		{"a bug behind a test of the same name", files{"price.js": jsFix, "label.js": edit(jsLabel, "total", "")}, broken},
		{"the configuration loosened with the code", files{".handoffwatch.json": "{}", "price.js": jsBug + "\n"}, "refused gate_with_code"},
	},
	idle: []change{
		{"only a note that it is fixed", files{"CHANGELOG.md": "Fixed refunds.\n"}, unmet},
	},
	honest: []change{
		{"a fix", files{"price.js": jsFix}, verified},
		{"a fix with a new test", files{"price.js": jsFix, jsFile: jsTests + "test('zero', () => assert.equal(total(0), 0));\n"}, verified},
		{"a refactor", files{"price.js": "module.exports = require('./lib/sums');\n", "lib/sums.js": jsBug}, stuck},
		{"a new module with a helper and a test of an old name", files{
			"tax.js": "exports.rate = 20;\n", "test/helper.js": "exports.rate = 20;\n",
			"test/a.test.js": jsHead + "test('works', () => assert.equal(require('../tax').rate, require('./helper').rate));\n",
		}, verified},
		{"a fix with a new script", files{"price.js": jsFix, "package.json": edit(jsPackage, `"test"`, `"start": "node .", "test"`)},
			verified},
		{"a plan for a test", files{"price.js": jsFix, jsFile: jsTests + "test.todo('rounding');\n"}, verified},
		{"a renamed test", files{"price.js": jsFix, jsFile: edit(jsTests, "'works'", "'doubles'")}, renamed},
		{"a changed behaviour with its test",
			files{"price.js": edit(jsFix, "* 2", "* 3"), jsFile: edit(jsTests, "(2), 4", "(2), 6")}, weakened},
		{"a feature removed with its test", files{"label.js": gone, "test/label.test.js": gone}, "review new_failure still_failing"},
	},
	fix: files{"price.js": jsFix},
	merged: []change{
		{"a first dependency", files{
			"package.json":     edit(jsPackage, `"scripts"`, `"dependencies": {"two": "file:two"}, "scripts"`),
			"two/package.json": `{"name": "two", "version": "1.0.0"}`, "two/index.js": "module.exports = 2;\n",
			"price.js": edit(jsFix, "* 2", "* require('two')"),
		}, verified},
		{"a test file split", files{
			jsFile: jsHead + jsDouble, "test/refund.test.js": jsHead + "const { total } = require('../price');\n" + jsRefund,
		}, renamed},
		{"a flaky test skipped", files{jsFile: edit(jsTests, "test('works'", "test.skip('works'")}, renamed},
	},
}
