//! The command line, the C API and the example.

use serde_json::{Value, json};

use crate::support::{Scratch, c, data, run, rust_example};

const WEATHER: &str = r#"{"states": ["A", "B"], "start": [0.6, 0.4], "transitions": [[0.7, 0.3], [0.4, 0.6]],
    "symbols": ["x", "y", "z"], "emissions": [[0.5, 0.2, 0.3], [0.1, 0.6, 0.3]]}"#;

fn imported(json: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("m.json", json);
    scratch.dunnock("hmm import m.json -o m.dnk", &[], "").ok();
    scratch
}

fn decoded(scratch: &Scratch, options: &str, input: &str) -> Value {
    serde_json::from_str(&scratch.dunnock(&format!("hmm decode m.dnk {options}"), &[], input).ok()).unwrap()
}

#[track_caller]
fn assert_near(value: &Value, expected: f64, tolerance: f64) {
    assert!((value.as_f64().unwrap() - expected).abs() < tolerance, "{value} against {expected}");
}

#[test]
fn the_textbook_path_is_a_b() {
    let scratch = imported(WEATHER);
    assert_eq!(scratch.dunnock("hmm decode m.dnk", &[], "\u{feff}x\ty\r\n\nx\n").ok(), "A B\n\nA\n");
    for scoring in ["f32", "fixed"] {
        let found = decoded(&scratch, &format!("--posteriors --scoring {scoring}"), "x y\n");
        assert_eq!(found["text"], "A B");
        assert_near(&found["score"], 0.054f64.ln(), 1e-4);
        assert_near(&found["likelihood"], 0.1136f64.ln(), 1e-4);
        assert_near(&found["posteriors"][0][0], 0.096 / 0.1136, 1e-4);
    }
    scratch
        .dunnock("hmm decode m.dnk", &[], "x\nx q\n")
        .fails_with("standard input:2: the model has no symbol `q`");
}

#[test]
fn the_c_api_works() {
    let scratch = imported(WEATHER);
    run(c::program(&scratch, "tests/c/hmm.c")().arg("m.dnk"), "").ok();
}

#[test]
fn supplied_scores_can_rule_out_every_path() {
    let scratch = imported(r#"{"states": ["a", "b"], "start": [1, 0], "arcs": [["a", "b", 1], [1, 1, 1]]}"#);
    assert_eq!(scratch.dunnock("hmm decode m.dnk", &[], "[[0,0],[0,-1]]\n[[-Infinity,0]]\n").ok(), "a b\n\n");
    assert_eq!(decoded(&scratch, "--json", "[[null, 0]]")["score"], Value::Null);
    scratch.dunnock("hmm decode m.dnk", &[], "[[NaN,0]]").fails_with("NaN");
    scratch
        .dunnock("hmm decode m.dnk", &[], "[[0,0,0]]")
        .fails_with("a step has 3 values, and the model takes 2");
}

#[test]
fn gaussians_score_alike_at_any_scale() {
    for scale in [1e-6, 1.0, 1e7f64] {
        let covariance = [[2.0, 1.0], [1.0, 2.0]].map(|row| row.map(|entry| entry * scale * scale));
        let means = [[[0.0, 0.0], [scale, 2.0 * scale]]];
        let model = json!({"start": [1], "transitions": [[1]], "weights": [[0.25, 0.75]], "means": means, "covariances": [[covariance, covariance]]});
        let density = (0.25 * (-1.0f64).exp() + 0.75) / (std::f64::consts::TAU * 3f64.sqrt() * scale * scale);
        let scratch = imported(&model.to_string());
        for options in ["--json", "--json --scoring fixed"] {
            assert_near(
                &decoded(&scratch, options, &json!([means[0][1]]).to_string())["score"],
                density.ln(),
                1e-3,
            );
        }
    }
}

#[test]
fn bad_models_are_refused_with_the_cause() {
    let scratch = Scratch::new();
    for (rest, message) in [
        (
            r#""transitions": [[0.5, 0.2], [0, 1]]"#,
            "the transitions from state 0: the probabilities sum to 0.7000",
        ),
        (r#""transitions": [[-0.5, 1.5], [0, 1]]"#, "-0.5 is not a probability"),
        (r#""transitions": [[1, 0]]"#, "must be 2 by 2"),
        (r#""arcs": [[0, 2, 1]]"#, "does not exist"),
        (r#""arcs": [], "means": [[0], [1]], "covariances": [1, 0]"#, "state 1 is not positive definite"),
        ("\n\"transition\": []", "line 2"),
    ] {
        scratch.write("m.json", format!(r#"{{"start": [1, 0], {rest}}}"#));
        scratch.dunnock("hmm import m.json -o m.dnk", &[], "").fails_with(message);
        assert!(!scratch.path("m.dnk").exists());
    }
}

fn trained(scratch: &Scratch, options: &str) -> Value {
    scratch.dunnock(&format!("hmm train data -o m.dnk --save-json out.json {options}"), &[], "").ok();
    scratch.dunnock("hmm import out.json -o again.dnk", &[], "").ok();
    serde_json::from_slice(&scratch.read("out.json")).unwrap()
}

#[test]
fn counting_gives_relative_frequencies_or_a_tagger() {
    let scratch = Scratch::new();
    scratch.write("data", "the dog barks\nthe cat sleeps\ndogs bark\n");
    scratch.write("labels", "D N V\nD N V\nN V\n");
    let model = trained(&scratch, "--labels labels --plain");
    assert_near(&model["start"][0], 2.0 / 3.0, 1e-9);
    assert_near(&model["emissions"][1]["cat"], 1.0 / 3.0, 1e-9);
    trained(&scratch, "--labels labels");
    assert_eq!(scratch.dunnock("hmm decode m.dnk", &[], "the wumpus smells\n").ok(), "D N V\n");
    scratch.write("labels", "D N V\nD N\n");
    scratch
        .dunnock("hmm train data --labels labels -o x", &[], "")
        .fails_with("labels:2: 2 labels for a sequence of 3");
}

#[test]
fn training_recovers_the_model_behind_the_data() {
    let (scratch, mut random) = (Scratch::new(), fastrand::Rng::with_seed(2));
    let mut state = 0;
    let mut step = |_| {
        state ^= usize::from(random.f64() < 0.1);
        let mut noise = || (0..12).map(|_| random.f64()).sum::<f64>() - 6.0;
        (state, [5.0 * state as f64 + noise(), noise()], ["a", "b", "c"][state + random.usize(..2)])
    };
    let lines: Vec<Vec<_>> = (0..40).map(|_| (0..200).map(&mut step).collect()).collect();
    type Step = (usize, [f64; 2], &'static str);
    let write = |name, line: &dyn Fn(&[Step]) -> String| {
        scratch.write(name, lines.iter().map(|steps| line(steps) + "\n").collect::<String>())
    };
    write("labels", &|steps| steps.iter().map(|step| format!("{} ", step.0)).collect());
    write("data", &|steps| steps.iter().map(|step| format!("{} ", step.2)).collect());
    assert_near(&trained(&scratch, "--states 2")["transitions"][0][0], 0.9, 0.03);
    write("data", &|steps| steps.iter().map(|step| json!(step.1)).collect::<Value>().to_string());
    scratch.write("init.json", r#"{"start":[0.5,0.5],"arcs":[[0,0,0.5],[0,1,0.5],[1,0,0.5],[1,1,0.5]],"means":[[1,0],[2,0]],"covariances":[4,4]}"#);
    assert_near(&trained(&scratch, "--init init.json")["arcs"][0][2], 0.9, 0.02);
    for options in ["--states 2", "--states 2 --full-covariance", "--labels labels"] {
        let model = trained(&scratch, options);
        assert_near(&model["transitions"][1][1], 0.9, 0.02);
        let means = [0, 1].map(|state| model["means"][state][0][0].as_f64().unwrap());
        assert_near(&json!((means[0] - means[1]).abs()), 5.0, 0.1);
    }
    assert_eq!(
        trained(&scratch, "--states 2 --mixtures 2 --threads 1"),
        trained(&scratch, "--states 2 --mixtures 2 --threads 2")
    );
}

#[test]
fn the_tagger_example_is_accurate() {
    let Some(gum) = data("parsing/gum") else { return };
    let files = ["train.ptb.gz", "test.ptb.gz"].map(|name| gum.join(name));
    let report = run(rust_example("tagger").args(files), "").ok();
    assert!(report.split('%').next().unwrap().parse::<f64>().unwrap() >= 94.4, "{report}");
}

#[test]
fn bare_measurements_are_not_taken_for_symbols() {
    let scratch = Scratch::new();
    for data in ["0.1 0.3 5\n", "0.1,2\n0.3,4\n"] {
        scratch.write("data", data);
        scratch.dunnock("hmm train data --states 2 -o m.dnk", &[], "").fails_with("JSON array");
    }
    scratch.write("data", "1 6 6 2\n");
    scratch.dunnock("hmm train data --states 2 -o m.dnk", &[], "").ok();
}
