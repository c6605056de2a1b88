package ingest

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

const tableAsLedger = `{"round":"r1","time":"2026-11-17T03:00:00.5Z","probe":"-a, b","run":1,"ok":true,"ttft_ms":412.5,"total_ms":1234,"input_tokens":2000,"labels":{"region":"eu"}}
{"round":"r1","probe":"-a, b","run":2,"ok":false,"status":503,"labels":{"region":"eu"}}
`

func TestTablesReadAsTheirLedger(t *testing.T) {
	want := mustScan(t, tableAsLedger)
	for name, text := range map[string]string{
		"plain": `round,time,probe,run,ok,status,ttft_ms,total_ms,input_tokens,labels.region
r1,2026-11-17T03:00:00.5Z,"'-a, b",1,true,,412.5,1234,2000,eu
r1,,"'-a, b",2,false,503,,,,eu
`,
		"pandas": `,round,time,probe,run,ok,status,ttft_ms,total_ms,input_tokens,labels
0,r1,2026-11-17 03:00:00.500000+00:00,"-a, b",1,True,,412.5,1234.0,2000.0,{'region': 'eu'}
1,r1,NaT,"-a, b",2,False,503.0,NaN,,,{'region': 'eu'}
`,
		"a German spreadsheet, where a later number shows the mark": `sep=;
Latenz "November";;;;;;;;;
model;probe

Round;Time;Probe;RUN;OK;Status;Total (ms);Input Tokens;TTFT (ms);Labels.region;Notiz
r1;2026-11-17 03:00:00,5;-a, b;1;WAHR;;1.234;2.000;412,5;eu;"zwei
Zeilen"
;;;;;;;;;;
r1;;-a, b;2;FALSCH;503;;;#N/A;eu
`,
		"grouped thousands": `round, time, probe, run, ok, status, ttft_ms, total_ms, input_tokens, labels.region,,
r1, 2026-11-17T03:00:00.5Z, "-a, b", 1, yes, , 412.5, "1,234", "2,000", eu,,
r1, , "-a, b", 2, no, 503, NA, NA, NA, eu,,
`,
		"tabs, joined from two files": "round\ttime\tprobe\trun\tok\tttft_ms\ttotal_ms\tinput_tokens\tlabels.region\n" +
			"r1\t1794884400.5\t-a, b\t1\t1\t412,5\t1\u202f234\t2 000\teu\n" +
			"\ufeffrun\tok\tstatus\tround\tprobe\tlabels.region\r2\t0\t503\tr1\t-a, b\teu\r",
	} {
		for form, saved := range testkit.Resavings(text) {
			rows, err := Read([]string{testkit.TempFile(t, "l.csv", saved)}, nil)
			if diff := cmp.Diff(want, rows); err != nil || diff != "" {
				t.Fatalf("%s, %s: %v %s", name, form, err, diff)
			}
		}
	}
}

func TestAmbiguousTablesNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"run;ok;ttft_ms\n1;true;1.234\n":                        "l.jsonl:2: ttft_ms is 1.234, which may have decimals or thousands",
		"run,ok,ttft_ms\n1,true,\"1,234\"\n":                    "l.jsonl:2: ttft_ms is 1,234, which may have decimals or thousands",
		"run;ok;ttft_ms\n1;true;412,5\n2;true;398.25\n":         `l.jsonl:3: ttft_ms is 398.25, but other numbers have ","`,
		"Title\nrun,ok,ttft_ms\n1,true,412,5\n":                 "l.jsonl:3: this row has 4 cells and the header 3",
		"run,ok,ttft_ms,total_ms\n1,true,41":                    "l.jsonl:2: this row has only 3 of the header's 4 cells",
		"run,ok,ttft_ms,TTFT ms\n":                              "columns 3 and 4 are both ttft_ms",
		"probe,ttft_ms\nchat,412\n":                             "l.jsonl:1: this header needs the columns run, ok and ttft_ms",
		"run,ok,ttft_ms,time\n1,true,412,03/11/2026 05:00\n":    "day and month can be mistaken",
		"run,ok,ttft_ms\n1,true,PRIVATE\n":                      "l.jsonl:2: ttft_ms must be a number",
		"run,ok,ttft_ms,chunks_ms\n1,true,1,[1 2]\n":            "chunks_ms must be JSON",
		"run,ok,ttft_ms,probe\n1,true,1,\"a\n2,true,1,b\n":      "l.jsonl:2: a quotation mark",
		"run,ok,ttft_ms,labels.city\n1,true,1,Z\xfcrich\n":      "save the file as UTF-8",
		"run,ok,ttft_ms\n<<<<<<< HEAD\n":                        "l.jsonl:2: this is a merge-conflict marker",
		"tag,probe,n,supported_up_to\nlocal,chat,30,95\n":       "report --format csv --rows",
		"run,ok\n\"" + strings.Repeat("a\n", ledger.MaxRowSize): "longer than the limit of 16 MiB",
	} {
		_, _, err := scanText(text)
		testkit.WantError(t, err, want)
		testkit.WantNotIn(t, err.Error(), "PRIVATE")
	}
}

func TestABarePointBetweenCommasIsADecimalPoint(t *testing.T) {
	if rows := mustScan(t, "run,ok,ttft_ms,path_tax\n1,true,1.234,45%\n"); rows[0].TTFT.Value != 1.234 || rows[0].PathTax.Value != 0.45 {
		t.Errorf("read %+v", rows[0])
	}
}

func TestACommentAboveJSONIsNoHeader(t *testing.T) {
	mustScan(t, "# columns: probe, run, ok, ttft_ms\n"+tableAsLedger)
}
