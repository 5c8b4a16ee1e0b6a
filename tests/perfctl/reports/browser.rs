//! The web page in Chromium, driven by a script that acts as its reader.

use serde_json::{Value, json};

use super::{GATE, HOSTILE, gate_machine, saved_outputs, workload_machine};
use crate::support::{Ran, Sandbox, required_path};

const READER: &str = "
const all = selector => [...document.querySelectorAll(selector)];
const texts = selector => all(selector).map(node => node.textContent);
const click = (selector, text) => all(selector).find(node => node.textContent.includes(text)).click();
const type = text => { const input = all('input')[0]; input.value = text; input.dispatchEvent(new Event('input')); };
const dotsIn = selector => all(`${selector} .canvas .dots`).map(path => path.getAttribute('d').split('M').length - 1);
const overflows = () => document.documentElement.scrollWidth > innerWidth || all('.scrolls').length > 0;
";

/// What `steps` returns, in a window of this width. An error in any script fails the test.
pub fn read_page(machine: &Sandbox, width: u32, steps: &str) -> Value {
    let watch =
        "<head><script>const errors = []; onerror = message => errors.push(message);</script>";
    let page = machine.read("report.html").replacen("<head>", watch, 1);
    let driver = format!(
        "<script>{{ {READER} try {{ var seen = (() => {{ {steps} }})(); }} catch (error) {{ errors.push(error.stack); }}
         document.title = encodeURIComponent(JSON.stringify({{errors, seen}})); }}</script>"
    );
    let mut browser = machine.program(required_path("PERFCTL_CHROMIUM"));
    browser.args([
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--disable-background-networking",
    ]);
    browser.arg(format!("--window-size={width},900")).arg("--dump-dom");
    let ran = Ran::from(browser.arg(machine.write("driven.html", page + &driver))).exits(0);
    let title = ran.stdout.split("<title>").nth(1).unwrap().split("</title>").next().unwrap();
    let mut bytes = Vec::new();
    for piece in title.split('%').skip(1) {
        bytes.push(u8::from_str_radix(&piece[..2], 16).unwrap());
        bytes.extend(piece[2..].bytes());
    }
    let mut answer: Value = serde_json::from_slice(&bytes).unwrap();
    assert_eq!(answer["errors"], json!([]));
    answer["seen"].take()
}

#[test]
#[ignore = "needs PERFCTL_CHROMIUM"]
fn needs_chromium_to_sort_and_filter_ten_thousand_rows() {
    let machine = saved_outputs(10_000, |m| m == 7777);
    machine.perfctl("compare base.txt new.txt -o report.html").exits(3);
    let steps = "
        const state = () => [texts('.label')[0].match(/\\d+x8x8/)[0], all('tbody tr').length];
        const seen = [dotsIn('#plots'), state()];
        click('th button', 'base'); seen.push(state());
        click('.more', ''); seen.push(state());
        click('button.chip', '1 slower'); seen.push(state());
        click('button.chip', '1 slower'); type('matmul 4242x'); seen.push(state());
        return seen;";
    let expected = json!([
        [9999, 1],
        ["7777x8x8", 100],
        ["10000x8x8", 100],
        ["10000x8x8", 500],
        ["7777x8x8", 1],
        ["4242x8x8", 1]
    ]);
    assert_eq!(read_page(&machine, 1440, steps), expected);
}

#[test]
#[ignore = "needs PERFCTL_CHROMIUM"]
fn needs_chromium_to_open_a_problem_from_a_gates_chart_at_any_width() {
    let machine = gate_machine(0.0);
    machine.perfctl(&format!("{GATE} -o report.html")).exits(3);
    let steps = "
        const dots = all('#plots .bad .dots')[0], box = dots.ownerSVGElement.getBoundingClientRect();
        const [x, y] = dots.getAttribute('d').match(/[\\d.]+/g).map(Number);
        dots.dispatchEvent(new MouseEvent('click', {bubbles: true, clientX: box.left + x, clientY: box.top + y}));
        return [texts('[aria-expanded=true] .label'), texts('.opened .key'), dotsIn('.opened'), overflows()];";
    let label_and_remark =
        concat!("matmul bf16 NN 4096x16x4096 beta=1", "same solution, code not compared");
    let expected = json!([[label_and_remark], ["new", "baseline"], [3, 3], false]);
    for width in [1440, 800, 500] {
        assert_eq!(read_page(&machine, width, steps), expected, "at {width} pixels");
    }
}

#[test]
#[ignore = "needs PERFCTL_CHROMIUM"]
fn needs_chromium_to_draw_a_roofline_and_a_sweep() {
    let steps = "return [texts('#plots h2'), texts('#plots .key'), dotsIn('#plots'), all('.guide').length];";
    let machine = workload_machine();
    machine.perfctl("suite app.yaml --build-dir build -o report.html").exits(0);
    assert_eq!(read_page(&machine, 1440, steps), json!([["Roofline"], ["f16"], [3], 1]));
    let machine = gate_machine(0.0);
    machine.perfctl("suite gate.yaml --build-dir old --filter beta=0 -o report.html").exits(0);
    let expected =
        json!([["Roofline", "Speed against m"], ["bf16", "n=16", "n=512"], [6, 3, 3], 1]);
    assert_eq!(read_page(&machine, 1440, steps), expected);
}

#[test]
#[ignore = "needs PERFCTL_CHROMIUM"]
fn needs_chromium_to_show_a_name_as_text() {
    let machine = Sandbox::bare();
    let problem = json!({"kind": "command", "command": ["false"], "fields": {"name": HOSTILE}});
    machine.write("suite.yaml", json!({"problems": [problem]}).to_string());
    machine.perfctl("suite suite.yaml -o report.html").exits(1);
    let steps = "click('.label', ''); return [texts('.label'), all('main script').length];";
    assert_eq!(read_page(&machine, 1440, steps), json!([[HOSTILE], 0]));
}
