//! Imported systems, through the command line and C.

use dunnock::io::read_text;

use crate::support::{self, Scratch};

const INI: &str = "# a small system\n[input-factors]\n0\n[distortion-limit]\n6\n\n[feature]\nUnknownWordPenalty\nWordPenalty\n\
    PhraseDictionaryMemory name=TM num-features=1 path=phrases table-limit=2\n\
    LexicalReordering name=LR num-features=2 type=wbe-monotonicity-backward-f path=orders\nDistortion\nKENLM name=LM path=lm order=2\n\
    [weight]\nWordPenalty0= 0\nTM= 1\nLR= 0.1 0.1\nDistortion0= 0.1\nLM= 1\n";
const PHRASES: &str = "une ||| a ||| 0.9\nune ||| one ||| 0.1 ||| 0-0\nune ||| an ||| 0.01\nmaison ||| house ||| 1\nbleue ||| blue ||| 1\n";
const LM: &str = "\\data\\\nngram 1=7\nngram 2=2\n\\1-grams:\n-2 <unk>\n-99 <s>\n-1 </s>\n-1 a\n-1 one\n-1 blue\n-1 house\n\
    \\2-grams:\n-0.1 blue house\n-0.1 house </s>\n\\end\\\n";

fn small_system() -> Scratch {
    let scratch = Scratch::new();
    std::fs::create_dir(scratch.path("system")).unwrap();
    for (name, text) in
        [("moses.ini", INI), ("phrases", PHRASES), ("orders", "bleue ||| 0.2 0.8\n"), ("lm", LM)]
    {
        scratch.write(&format!("system/{name}"), text);
    }
    scratch.dunnock("mt import system/moses.ini -o m.dnk", &[], "").ok();
    scratch
}

#[test]
fn lines_spans_and_lists() {
    let scratch = small_system();
    let run = |options: &str, input: &str| {
        scratch.dunnock(&format!("mt translate m.dnk{options}"), &[], input).ok()
    };
    assert_eq!(run("", "une  maison bleue\r\n\n<s> |||"), "a blue house\n\n<s> |||\n");
    assert_eq!(run(" --segments --scoring fixed", "une maison bleue"), "a |0-0| blue |2-2| house |1-1|\n");
    // The table limit leaves two translations of "une".
    let list = run(" --nbest 5", "|||\nune");
    assert_eq!(
        list.lines().collect::<Vec<_>>(),
        [
            "0 ||| &#124;&#124;&#124; ||| WordPenalty0= -1 TM= 0 LR= 0 0 Distortion0= 0 LM= -6.9077 ||| -106.9078",
            "1 ||| a ||| WordPenalty0= -1 TM= -0.1054 LR= 0 0 Distortion0= 0 LM= -4.6052 ||| -4.7105",
            "1 ||| one ||| WordPenalty0= -1 TM= -2.3026 LR= 0 0 Distortion0= 0 LM= -4.6052 ||| -6.9077",
        ]
    );
    let json: serde_json::Value = serde_json::from_str(&run(" --json", "une \"maison\"")).unwrap();
    assert_eq!((&json["text"], &json["phrases"][1]["copied"]), (&"a \"maison\"".into(), &true.into()));
    scratch.write("terms", "maison bleue\tBlue House\n");
    assert_eq!(run(" --glossary terms", "une maison bleue"), "a Blue House\n");
    scratch.write("terms", "\nmaison house\n");
    scratch
        .dunnock("mt translate m.dnk --glossary terms", &[], "")
        .fails_with("terms:2: expected a source phrase, a tab");
}

#[test]
fn what_we_lack_is_refused_by_name_and_line() {
    let scratch = small_system();
    let cases = [
        (
            "moses.ini",
            INI.replace("Distortion\n", "OpSequenceModel path=x\n"),
            "moses.ini:12: the feature OpSequenceModel is not",
        ),
        ("moses.ini", INI.replace("wbe-", "hier-"), "moses.ini:11: \"hier\" in the reordering type"),
        ("moses.ini", INI.replace("order=2", "factor=1"), "moses.ini:13: the setting factor=1 of KENLM"),
        (
            "moses.ini",
            INI.replace("[weight]", "KENLM name=LM1 path=lm\n[weight]"),
            "moses.ini:14: a second feature",
        ),
        (
            "moses.ini",
            format!("[drop-unknown]\n{INI}"),
            "moses.ini:1: the section [drop-unknown] is not supported",
        ),
        ("moses.ini", INI.replace("LR= 0.1", "LR="), "moses.ini:17: LR needs 2 weights, and has 1"),
        ("moses.ini", INI.replace("TM= 1\n", ""), "TM has no line under [weight]"),
        ("moses.ini", INI.replace("=phrases", "=gone"), "moses.ini:10: there is no file system/gone"),
        ("phrases", PHRASES.replace("0.01", "0.01 1"), "phrases:3: expected 1 scores, found 2"),
        ("phrases", PHRASES.replace("0.01", "-4"), "phrases:3: expected a probability"),
        ("phrases", PHRASES.replace("||| house |||", ""), "phrases:4: expected SOURCE ||| TARGET ||| SCORES"),
        ("orders", "bleue 0.2 0.8".into(), "orders:1: expected SOURCE ||| SCORES"),
    ];
    for (name, text, message) in cases {
        let name = format!("system/{name}");
        let good = scratch.read(&name);
        scratch.write(&name, text);
        scratch.dunnock("mt import system/moses.ini -o bad.dnk", &[], "").fails_with(message);
        assert!(!scratch.path("bad.dnk").exists());
        scratch.write(&name, good);
    }
}

#[test]
fn c_api_and_examples() {
    let scratch = small_system();
    scratch.dunnock("lm import system/lm -o lm.dnk", &[], "").ok();
    scratch
        .dunnock("mt translate lm.dnk", &[], "")
        .fails_with("lm.dnk has no usable translator: the model is of the wrong kind");
    support::run(support::c::program(&scratch, "tests/c/translate_api.c")().args(["m.dnk", "lm.dnk"]), "")
        .ok();
    let example = support::c::program(&scratch, "examples/translate.c");
    assert_eq!(
        support::run(example().arg("m.dnk"), "une maison bleue\n\nmaison").ok(),
        "a blue house\n\nhouse\n"
    );
    let mut example = support::rust_example("translate");
    assert_eq!(support::run(example.arg(scratch.path("m.dnk")).arg("maison bleue"), "").ok(), "blue house\n");
}

fn numbers(field: &str) -> impl Iterator<Item = f64> {
    field.split_whitespace().filter_map(|word| word.parse().ok())
}

#[test]
fn a_real_system_agrees_with_moses() {
    let Some(folder) = support::data("translation/moses-de-en") else { return };
    let (scratch, input) = (Scratch::new(), folder.join("input.de"));
    scratch.dunnock("mt import {} -o exact.dnk --exact", &[&folder.join("moses.ini")], "").ok();
    let read = |name: &str| read_text(&folder.join(name), 1 << 20).unwrap();
    let (expected, segmented) = (read("expected.nbest"), read("expected.segmented"));
    let ours =
        scratch.dunnock("mt translate exact.dnk {} --nbest 1 --segments --beam 300", &[&input], "").ok();
    let (mut as_good, mut same) = (0, 0);
    for ((ours, theirs), spans) in ours.lines().zip(expected.lines()).zip(segmented.lines()) {
        let [ours, theirs] = [ours, theirs].map(|line| line.split(" ||| ").collect::<Vec<_>>());
        as_good += usize::from(numbers(ours[3]).sum::<f64>() >= numbers(theirs[3]).sum::<f64>() - 0.002);
        if ours[1] == spans.trim() {
            same += 1;
            assert!(
                numbers(ours[2]).zip(numbers(theirs[2])).all(|(ours, theirs)| (ours - theirs).abs() < 0.002),
                "{ours:?}"
            );
        }
    }
    assert!(as_good >= 995 && same >= 980, "{as_good} as good, {same} the same");
    let default = scratch.dunnock("mt translate exact.dnk {} --nbest 1", &[&input], "").ok();
    let mean =
        default.lines().flat_map(|line| numbers(line.rsplit("|||").next().unwrap())).sum::<f64>() / 1000.0;
    assert!(mean >= -41.916, "{mean}");
}
