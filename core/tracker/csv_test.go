package tracker

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"handoffwatch/core/fault"
)

const cleanCSV = "id,title,status,assignee,updated_at,blocked_by\n1,Fix,in_progress,zoë,$old,\n2,Test,open,,$new,1\n"

var cleanTasks = []string{`1 in_progress "Fix" @zoë idle=90`, `2 open "Test" idle=5 on=1`}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanCSV) }
	for name, input := range map[string]string{
		"clean": cleanCSV, "tabs": with(",", "\t"), "semicolons": "sep=;\r\n" + with(",", ";", "\n", "\r\n"), "CR": with("\n", "\r"),
		"spaces": with(",", " , "), "no last line end": strings.TrimSpace(cleanCSV), "short rows": with("$old,", "$old"),
		"all quoted":      `"` + strings.TrimSuffix(with(",", `","`, "\n", "\"\n\""), `"`),
		"title and gaps":  "[Draft] Team \"A,,,\nOwner,ada\n\n,,,\n" + with("\n2", "\n,,,,,\n\n2"),
		"empty column":    "," + with("\n", ",\n,"),
		"nothing words":   with(",,", ",N/A,", "$old,", "$old,-", "Fix", "Fix\x00"),
		"joined exports":  with("\n2", "\n\ufeffid,title,status,assignee,updated_at,blocked_by\n2"),
		"notes and total": cleanCSV + "Total,2,,,,\nExported by the board\n",
		"other headings":  with("id,title,status,assignee,updated_at,blocked_by", "Issue key,Summary,State,Owner,Last Updated,Depends on"),
		"Markdown":        "| " + with(",", " | ", "by\n", "by |\n|---|:--|---|---|---|---|\n| ", "\n", " |\n| "),
		"fence":           "Here:\n```csv\n" + cleanCSV + "```\n",
	} {
		t.Run(name, func(t *testing.T) {
			board := read(t, input, Options{})
			wantTasks(t, board, "csv", cleanTasks...)
			wantWarnings(t, board)
		})
	}
}

func TestCSVCells(t *testing.T) {
	board := read(t, "id,Owner,title,assignee,Blocked By,Blocked By\n"+
		"1,eve,\"Say \"\"hi\"\",\n```\n[[[\",Nan,,\n"+
		"2,eve,5\" disk,,\"1,3\",4\n"+
		"3,eve,\"Quick\" fix,,#1 #2,\n"+
		"4,eve,Fix, test, ship,ada,1,\n", Options{})
	wantTasks(t, board, "csv", "1 open \"Say \\\"hi\\\",\\n```\\n[[[\" @Nan", `2 open "5\" disk" on=1+3+4`,
		`3 open "\"Quick\" fix" on=1+2`, "4 open BAD")
	wantWarnings(t, board, "tasks[3]")
	same(t, "names the line", strings.Contains(board.Warnings[0].Message, "line 7"), true)
}

func TestEncodings(t *testing.T) {
	for name, saved := range map[string]encoding.Encoding{
		"UTF-8 with a mark": unicode.UTF8BOM, "Windows-1252": charmap.Windows1252,
		"UTF-16LE": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "UTF-16BE": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		t.Run(name, func(t *testing.T) {
			clean := dated(cleanCSV)
			if name != "Windows-1252" {
				clean = "Team 🦀\n" + clean
			}
			data, err := saved.NewEncoder().String(clean)
			if err != nil {
				t.Fatal(err)
			}
			wantTasks(t, read(t, data, Options{}), "csv", cleanTasks...)
			text, _ := Text([]byte(data))
			same(t, "text", text, clean)
		})
	}
	wantTasks(t, read(t, "[{\"id\":\"é\",\"title\":\"\x80 5\"}]", Options{}), "plain", `é open "€ 5"`)
}

func TestEncodingsThatAreNotReadAreRefused(t *testing.T) {
	for _, saved := range []encoding.Encoding{
		unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
		utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), utf32.UTF32(utf32.BigEndian, utf32.UseBOM),
	} {
		data, err := saved.NewEncoder().Bytes([]byte(dated(cleanCSV)))
		if err != nil {
			t.Fatal(err)
		}
		_, err = Read(data, Options{})
		wantRefusal(t, err, fault.Invalid, "save it as UTF-8")
	}
	_, err := Read([]byte("id,blocked_by\n1,2\x1a"), Options{})
	wantRefusal(t, err, fault.Invalid, "Ctrl-Z")
}
