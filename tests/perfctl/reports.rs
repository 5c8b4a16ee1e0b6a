//! Every format keeps users' text as text, and stays usable at 10,000 problems.

use crate::support::{Ran, Sandbox, required_path};

const HOSTILE: &str = "=1+1 <script>alert(1)</script> | [x](http://y) @team `z` &amp; \u{1b}[31m";

#[test]
fn names_and_messages_stay_text() {
    let machine = Sandbox::bare();
    let suite = serde_json::json!({"problems": [{"kind": "command", "command": ["sh", "-c", "echo \"$0\" >&2; exit 1", HOSTILE], "fields": {"name": HOSTILE}}]});
    machine.write("suite.yaml", suite.to_string());
    let ran =
        machine.perfctl("suite suite.yaml -o r.html -o r.md -o r.xml -o r.csv -o r.json").exits(1);
    assert!(!ran.stdout.contains('\u{1b}'));
    let [html, markdown, junit, csv] =
        ["html", "md", "xml", "csv"].map(|ending| machine.read(format!("r.{ending}")));
    assert!(html.matches("<script>").count() == 1 && html.contains("alert(1)"));
    assert!(
        markdown.contains(r"\<script\>alert(1)\</script\> \| \[x\]")
            && !markdown.contains("@team")
            && !markdown.contains("http://")
    );
    assert!(
        junit.contains("<failure") && junit.contains("&lt;script&gt;") && !junit.contains('\u{1b}')
    );
    assert!(csv.contains(",'=1+1") && !csv.contains(",=1+1"));
}

/// Two saved outputs of 10,000 problems, of which only the 7,777th changes.
fn large_comparison(formats: &str) -> Sandbox {
    let machine = Sandbox::bare();
    for (file, factor) in [("base.txt", 1), ("new.txt", 3)] {
        let row = |m: u32| {
            format!("[0]:transA,m,n,k,us\nN,{m},8,8,{}\n", if m == 7777 { m * factor } else { m })
        };
        machine.write(file, (1..=10_000).map(row).collect::<String>());
    }
    machine.perfctl(&format!("compare base.txt new.txt {formats}")).exits(3);
    machine
}

#[test]
fn markdown_fits_a_comment_with_the_worst_first() {
    let markdown = large_comparison("-o comment.md").read("comment.md");
    assert!(markdown.len() < 65_536 && markdown.starts_with("### FAIL"));
    let rows: Vec<_> = markdown.lines().filter(|line| line.starts_with('|')).skip(2).collect();
    assert!(rows[0].contains("7777x8x8"));
    assert!(markdown.contains(&format!("and {} more rows", 10_000 - rows.len())));
}

#[test]
#[ignore = "needs PERFCTL_CHROMIUM"]
fn needs_chromium_to_sort_and_filter_ten_thousand_rows() {
    let machine = large_comparison("-o report.html");
    let user = "<script>
const first = () => document.querySelector('tbody tr').textContent.match(/\\d+x8x8/) + '/' + document.querySelector('tbody').rows.length;
const seen = [first()];
[...document.querySelectorAll('th')].find(th => th.textContent == 'base').click(); seen.push(first());
const input = document.querySelector('input'); input.value = 'matmul 4242x'; input.oninput(); seen.push(first());
document.title = seen.join(' ');
</script>";
    let page = machine.write("driven.html", machine.read("report.html") + user);
    let mut browser = machine.program(required_path("PERFCTL_CHROMIUM"));
    browser
        .args([
            "--headless",
            "--no-sandbox",
            "--disable-gpu",
            "--disable-background-networking",
            "--dump-dom",
        ])
        .arg(page);
    Ran::from(&mut browser).exits(0).says("<title>7777x8x8/200 10000x8x8/200 4242x8x8/1</title>");
}
