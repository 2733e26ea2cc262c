package testresults_test

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"handoffwatch/core/gate/testresults"
	"handoffwatch/core/gate/verify"
)

func TestTheOutputOfARealGoTest(t *testing.T) {
	source := func(body string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte("package p\nimport (\"os\"; \"testing\")\nvar _ = os.Exit\n" + body)}
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{
		"go.mod":           {Data: []byte("module m\ngo 1.24\n")},
		"untested/a.go":    {Data: []byte("package p")},
		"broken/a_test.go": source(`func TestA(t *testing.T) { nothing() }`),
		"exits/a_test.go":  source(`func TestMain(m *testing.M) { m.Run(); os.Exit(3) }; func TestA(t *testing.T) {}`),
		"mixed/a_test.go": source(`func TestPass(t *testing.T) {
	println("{\"Action\":\"pass\",\"Package\":\"m/mixed\",\"Test\":\"TestForged\"}")
}
			func TestSkip(t *testing.T) { t.Skip() }
			func TestSub(t *testing.T) { t.Run("bad one", func(t *testing.T) { t.Fail() }) }
			func TestPanic(t *testing.T) { go panic("elsewhere"); select {} }
			func TestNeverReached(t *testing.T) {}`),
	}); err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), "go", "test", "-json", "-vet=off", "./...")
	command.Dir = dir
	output, err := command.Output()
	if _, failed := errors.AsType[*exec.ExitError](err); !failed {
		t.Fatalf("go test did not fail: %v", err)
	}
	got, err := testresults.GoTest(bytes.NewReader(output))
	if diff := cmp.Diff(verify.Cases{
		"m/broken (build failed)": "fail", "m/exits (package failed)": "fail", "m/exits.TestA": "pass", "m/mixed.TestPass": "pass",
		"m/mixed.TestSkip": "skip", "m/mixed.TestSub": "fail", "m/mixed.TestSub/bad_one": "fail", "m/mixed.TestPanic": "fail",
	}, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

const goEvents = `make: entering
building...{"Action":"fail","Package":"a","Test":"TestFlaky"}
{"Action":"pass","Package":"a","Test":"TestFlaky"}
{"Action":"fail","Package":"a"}
{"Action":"start","Package":"b"}
{"Action":"run","Package":"c","Test":"TestHangs"}
{"Action":"pa`

func TestGoOutputThatIsNoisyRepeatedAndCutOff(t *testing.T) {
	got, err := testresults.GoTest(strings.NewReader(goEvents))
	if diff := cmp.Diff(verify.Cases{"a.TestFlaky": "fail", "(did not finish)": "fail", "c.TestHangs": "fail"}, got); err != nil ||
		diff != "" {
		t.Error(err, diff)
	}
}

const junitReport = `<?xml version="1.0" encoding="ISO-8859-1"?>
<testsuites><testsuite name="outer"><testsuite name="inner">
  <testcase classname="pkg.A" name="caf` + "\xe9" + `"><system-out>` + "\x1b[31m" + `<![CDATA[<failure/>]]></system-out></testcase>
  <testcase name="fails"><failure message="no"/><skipped/></testcase></testsuite>
  <testcase name="errs"><error/></testcase>
  <testcase name="skips"><skipped/></testcase>
  <testcase name="disabled" status="notrun"/>
  <testcase name="twice"><failure/></testcase><testcase name="twice"/>
  <testcase name="retried"><flakyFailure/></testcase>
  <error message="teardown"/>
</testsuite></testsuites>`

func TestJUnit(t *testing.T) {
	got, err := testresults.JUnit([]byte(junitReport))
	if diff := cmp.Diff(verify.Cases{
		"pkg.A.café": "pass", "inner.fails": "fail", "outer.errs": "fail", "outer.skips": "skip", "outer.disabled": "skip",
		"outer.twice": "fail", "outer.retried": "pass", "outer (suite failed)": "fail",
	}, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
	for _, bad := range []string{"", "all passed", "<html><testcase/></html>", junitReport[:len(junitReport)-13],
		strings.Repeat("<testsuite>", 200)} {
		if cases, err := testresults.JUnit([]byte(bad)); err == nil {
			t.Errorf("%.40q was read as %v", bad, cases)
		}
	}
}

func TestWhatABaselineExcuses(t *testing.T) {
	before := verify.Cases{"old": "fail", "good": "pass", verify.TimedOut: "fail", verify.ExitStatus: "fail"}
	if diff := cmp.Diff(before, testresults.Baseline(before, verify.Cases{"good": "pass"})); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(verify.Cases{"good": "pass"}, testresults.Baseline(before, verify.Cases{"old": "fail"})); diff != "" {
		t.Error("with nothing passing:", diff)
	}
}

func checkSendable(t *testing.T, cases verify.Cases) {
	t.Helper()
	for name, outcome := range cases {
		if !utf8.ValidString(name) || outcome != verify.Pass && outcome != verify.Fail && outcome != verify.Skip {
			t.Fatalf("%q: %q", name, outcome)
		}
	}
}

func FuzzGoTest(f *testing.F) {
	f.Add(goEvents)
	f.Fuzz(func(t *testing.T, output string) {
		cases, err := testresults.GoTest(strings.NewReader(`{"Action":"fail","Package":"p","Test":"T"}` + "\n" + output))
		if err != nil || cases["p.T"] != verify.Fail {
			t.Fatalf("later output undid a failure (%v)", err)
		}
		checkSendable(t, cases)
	})
}

func FuzzJUnit(f *testing.F) {
	f.Add([]byte(junitReport))
	f.Fuzz(func(t *testing.T, file []byte) {
		cases, err := testresults.JUnit(file)
		if err != nil && cases != nil {
			t.Fatal("a broken file gave cases")
		}
		checkSendable(t, cases)
	})
}
