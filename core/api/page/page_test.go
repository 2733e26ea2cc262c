package page_test

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"handoffwatch/core/api/page"
	"handoffwatch/core/service/accounts"
	"handoffwatch/core/service/tool"
	"handoffwatch/scripts/test/env/browser"
)

func signIn(p browser.Tab, key string) {
	p.Fill("#key", key)
	p.Click("#open")
}

func wantFocus(t *testing.T, p browser.Tab, id string) {
	t.Helper()
	if got := browser.Evaluate[string](p, "document.activeElement.id"); got != id {
		t.Fatalf("the focus is on %q, want %q", got, id)
	}
}

func TestInChromium(t *testing.T) {
	chromium := browser.Start(t)
	for name, story := range map[string]func(*testing.T, browser.Chromium){
		"from no key to a board's findings":       fromNoKeyToFindings,
		"a busy week":                             aBusyWeek,
		"a private deployment by keyboard":        privateByKeyboard,
		"hostile text stays text":                 hostileText,
		"loading and failing":                     loadingAndFailing,
		"a source goes down":                      aSourceGoesDown,
		"the store is deleted":                    theStoreIsDeleted,
		"a night on a laptop":                     aNightOnALaptop,
		"typing outlasts any refresh":             typingOutlastsAnyRefresh,
		"undoing, and mistakes":                   undoingAndMistakes,
		"a deployment follows with no calls":      aDeploymentFollowsWithNoCalls,
		"the budget is left to the agents":        theBudgetIsLeftToTheAgents,
		"a free account's working day":            aFreeAccountsWorkingDay,
		"a source's error changes":                aSourcesErrorChanges,
		"a caller stops":                          aCallerStops,
		"a question never arrives":                aQuestionNeverArrives,
		"answering from the page":                 answeringFromThePage,
		"answering from a link":                   answeringFromALink,
		"a change of plan":                        aChangeOfPlan,
		"signing in by link, and out of all tabs": signingInAndOut,
		"signing out reaches every tab":           signingOutReachesEveryTab,
		"holding keys":                            holdingKeys,
		"new keys are not lost":                   newKeysAreNotLost,
		"paying and coming back":                  payingAndComingBack,
		"out of calls":                            outOfCalls,
	} {
		// Each has a server, and so an origin and a storage, of its own.
		t.Run(name, func(t *testing.T) { story(t, chromium) })
	}
}

func fromNoKeyToFindings(t *testing.T, chromium browser.Chromium) {
	s := newSite(t, accounts.Settings{Public: true, StripePaymentLink: "https://buy.stripe.com/test"})
	s.clock.Set(time.Now()) // A new account has no report, so the page goes by the browser's clock.
	p := chromium.Open(t, s.url)
	p.See("#offer", "Start free")
	p.Shoot("welcome")
	p.FitsAPhone("welcome")

	p.Click("#sign-up")
	p.See("#new-key", s.url+"/mcp/hw_", "whsec_")
	p.See(".headline", "No boards yet")
	p.See("#plan", "0 of 500 calls", "$9/month")
	p.Do(chromedp.Reload())
	p.See("#plan", "1 of 500 calls")
	p.See("#new-key", s.url+"/mcp/hw_", "whsec_")
	p.Shoot("new-key")
	p.FitsAPhone("new-key")
	key := p.Text("#new-key-text")
	p.Click("#new-connector + button")
	p.See("#status", "connector URL")
	caller, err := s.app.Accounts.Identify(t.Context(), s.clock.Now(), key, "")
	if err != nil || p.Text("#new-secret") != caller.SigningSecrets[0] {
		t.Fatalf("the key and secret shown are not an account's: %v", err)
	}
	link := browser.Evaluate[string](p, `document.querySelector("#upgrade").href`)
	if link != "https://buy.stripe.com/test?client_reference_id="+caller.Account {
		t.Errorf("the upgrade leads to %s", link)
	}

	s.call(key, "watch", object{"tasks": []object{row("T-1", "Fix login", "ada", 95), row("T-2", "Import", "bo", 5)}})
	p.Click("#refresh")
	p.See("#boards", "Fix login", "1 stalled", "1 on track", "Pro would have nudged ada")
	p.See(".ladder [aria-current]", "Nudge 1/2")
	p.See("#new-key", key)
	p.Click("#saved")
	html := browser.Evaluate[string](p, "document.body.outerHTML + location.href")
	if strings.Contains(html, key) || strings.Contains(html, "whsec_") {
		t.Error("the key or the secret is still on the page")
	}

	p.Do(chromedp.Reload())
	p.See("#boards", "Fix login")
	if p.Text("#new-key") != "" {
		t.Error("the dismissed key is back")
	}
	p.Click("#sign-out")
	signIn(p, s.url+"/mcp/"+key)
	// One watch, then the report for each of two reloads, a refresh and this load.
	p.See("#plan", "5 of 500 calls")
}

func aBusyWeek(t *testing.T, chromium browser.Chromium) {
	s := newSite(t, accounts.Settings{})
	key := s.busyWeek()
	p := chromium.Open(t, s.url)
	p.Prefer("light")
	signIn(p, key)
	p.See(".headline", "1 thing needs you", "3 tasks are stalled or failing across 2 boards")
	p.See("#view section", "Needs you", "Retry failed refund webhooks", "Who should")
	p.See("#boards", "Offered it to fixer", "Nudged reviewer", "Asked you", "docs site")
	p.See(".agent-states", "docs-bot working", "tester idle")
	p.See("#gates", "PAY-198", "changed a gate along with the code")
	p.See("#report", "In the last 7 days")
	if label := browser.Evaluate[string](p, `document.querySelector(".chart").ariaLabel`); !strings.Contains(label, "Mon, Mar 4, 3;") {
		t.Errorf("the chart reads %q", label)
	}
	const background = "getComputedStyle(document.body).backgroundColor"
	light := browser.Evaluate[string](p, background)
	p.Shoot("week")
	p.Prefer("dark")
	if browser.Evaluate[string](p, background) == light {
		t.Error("dark looks like light")
	}
	p.Shoot("week-dark")
	p.FitsAPhone("week-dark")
	p.See("#week table", "Mon, Mar 4\t2\t0\t0\t3\t0\t0\t2")

	for _, days := range []string{"14", "35"} {
		p.Fill("#days", days)
		p.See("#week", "The last "+days+" days")
		p.FitsAPhone(days + "-days")
		chartIsReadable(t, p)
	}

	s.clock.Advance(9 * 24 * time.Hour)
	p.Click("#refresh")
	p.See(".headline", "3 things need you", "2 boards have had no recent task list")
}

func privateByKeyboard(t *testing.T, chromium browser.Chromium) {
	s := newSite(t, accounts.Settings{})
	key := s.newKey(tool.Free)
	p := chromium.Open(t, s.url)
	p.See("#sign-in", "This deployment is private")
	if p.Text("#offer") != "" {
		t.Error("a private deployment offers a key")
	}
	p.Do(chromedp.KeyEvent(kb.Tab + "hw_wrong" + kb.Enter))
	p.See("#sign-in-error", "not known")
	wantFocus(t, p, "key")
	p.Shoot("wrong-key")

	p.Do(chromedp.KeyEvent(strings.Repeat(kb.Backspace, len("hw_wrong")) + key + kb.Tab + kb.Tab + " "))
	p.Do(chromedp.KeyEvent(kb.Tab, chromedp.KeyModifiers(kb.ModifierShift)), chromedp.KeyEvent(kb.Enter))
	p.See("#plan", "keys plan team-free pro")
	wantFocus(t, p, "view")
	p.Do(chromedp.KeyEvent(kb.Tab, chromedp.KeyModifiers(kb.ModifierShift)))
	wantFocus(t, p, "sign-out")

	// The box was ticked, so another tab is signed in too, until the key is revoked.
	other := chromium.Open(t, s.url)
	other.See("#first-board", "Send your first task list")
	if _, err := s.app.Accounts.RevokeKey(t.Context(), s.clock.Now(), key); err != nil {
		t.Fatal(err)
	}
	other.Click("#refresh")
	other.See("#sign-in-error", "revoked")
	if kept := browser.Evaluate[int](other, "localStorage.length + sessionStorage.length"); kept != 0 {
		t.Error("the revoked key is still kept")
	}
}

func hostileText(t *testing.T, chromium browser.Chromium) {
	const markup = `<img src=x onerror=alert(1)><script>alert(2)</script>`
	s := newSite(t, accounts.Settings{})
	key := s.newKey(tool.Pro)
	long := strings.Repeat("W", 200)
	s.call(key, "watch", object{"board": markup, "nudges_before_reassign": 0, "tasks": []object{
		row(markup, markup, markup, 95), row(long, long, long, 95), row("R", "\u202eevil", "ada", 95),
	}})
	s.call(key, "check_in", object{"board": markup, "agent": long, "state": "needs_person", "note": markup + long})
	s.call(key, "answer", object{"board": markup, "task_id": "R", "choice": "mine", "by": markup + long[:100]})
	p := chromium.Open(t, s.url)
	signIn(p, key)
	for _, section := range []string{"#needs", "#boards", "#report", "#agents", ".aside", ".agent-states"} {
		p.See(section, markup)
	}
	if made := browser.Evaluate[int](p, `document.querySelectorAll("#view img, #view script").length`); made != 0 {
		t.Errorf("a title made %d elements", made)
	}
	if strings.Contains(p.Text("#view"), "\u202e") {
		t.Error("a title turns the text after it backwards")
	}
	p.FitsAPhone("hostile")
}

func loadingAndFailing(t *testing.T, chromium browser.Chromium) {
	s := newSite(t, accounts.Settings{})
	key := s.newKey(tool.Pro)
	s.call(key, "watch", object{"tasks": []object{row("T-1", "Fix login", "ada", 5), {"id": "T-2", "status": "odd"}}})
	p := chromium.Open(t, s.url)
	signIn(p, key)
	p.See(".headline", "Nothing needs you", "1 task could not be judged")

	func() {
		s.held.Lock()
		defer s.held.Unlock()
		p.Do(chromedp.Reload())
		p.See(".headline", "Loading")
	}()
	p.See(".headline", "Nothing needs you")

	s.broken.Store(new("/v1/boards"))
	p.Click("#refresh")
	p.See(".headline", "could not be read")
	p.See("#report", "In the last 7 days")

	s.broken.Store(new("/v1/"))
	p.Do(chromedp.Reload())
	p.See(".stale", "status 502")
	p.Shoot("error")
	s.broken.Store(nil)
	p.Click(".stale button")
	p.See(".headline", "Nothing needs you")
}

func TestFilesAreServedUnderThePolicy(t *testing.T) {
	get := func(path, etag string) *httptest.ResponseRecorder {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil)
		request.Header.Set("If-None-Match", etag)
		reply := httptest.NewRecorder()
		page.Handler(false).ServeHTTP(reply, request)
		return reply
	}
	assets, err := filepath.Glob("assets/*")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range append(assets, "") {
		path := "/" + filepath.ToSlash(name)
		header := get(path, "").Header()
		policy := header.Get("Content-Security-Policy")
		if !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") || header.Get("Content-Type") == "" {
			t.Errorf("%s: %v", path, header)
		}
		if again := get(path, header.Get("ETag")); again.Code != http.StatusNotModified {
			t.Errorf("%s again: %d", path, again.Code)
		}
	}
	for _, path := range []string{"/assets/", "/assets/none.js", "/assets/../page.go"} {
		if reply := get(path, ""); reply.Code != http.StatusNotFound {
			t.Errorf("%s: %d", path, reply.Code)
		}
	}
}
