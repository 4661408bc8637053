use pourback_core::NDArray;
use pourback_ops::{Graph, Registry, Result};

use crate::graphs::standardiser;

const TYPED: &str = r#"{
  "version": 1,
  "funnels": [["x", {"dtype": "f64", "shape": [null, 2]}]],
  "nodes": [
    {"name": "top", "tank": {"max": {"axis": [0]}}, "inputs": ["x"]},
    {"tank": "div", "inputs": ["x", "top"]},
    {"tank": "mul", "inputs": ["Div_0", 100.0]}
  ]
}"#;

fn load(json: &str) -> Result<Graph> {
    Graph::from_json(json, Registry::builtin())
}

#[test]
fn a_saved_graph_is_readable_and_loads_as_it_was() -> Result<()> {
    let json = standardiser("net")?.to_json()?;
    assert_eq!(load(&json)?.to_json()?, json);
    insta::assert_snapshot!(json);
    Ok(())
}

#[test]
fn a_graph_can_be_typed_by_hand() -> Result<()> {
    for json in [TYPED.into(), format!("\u{feff}{}", TYPED.replace('\n', "\r\n"))] {
        let poured = crate::round_trip(&load(&json)?, &[NDArray::from([[1.0, 8.0], [2.0, 2.0]])]);
        assert_eq!(poured.taps["Mul_0/tubes/target"], NDArray::from([[50.0, 100.0], [100.0, 25.0]]));
    }
    Ok(())
}

#[test]
fn a_faulty_graph_is_refused_with_the_cause() {
    let faults = [
        ("\"version\": 1", "\"version\": 2, \"news\": 1"),
        ("\"funnels\"", "\"funels\""),
        ("\"f64\"", "\"double\""),
        ("\"max\"", "\"maximum\""),
        ("\"axis\"", "\"axes\""),
        ("[0]", "[2]"),
        ("\"div\"", "{\"div\": {\"by\": 2}}"),
        ("\"div\"", "7"),
        ("\"x\", \"top\"", "\"x\", \"Mul_0\""),
        ("\"x\", \"top\"", "\"x\""),
        ("100.0", "{\"dtype\": \"u8\", \"shape\": [], \"data\": [300]}"),
        ("\"name\": \"top\"", "\"name\": \"x\""),
        ("]}\n  ]", "]},\n  ]"),
    ];
    let errors = faults.map(|(right, wrong)| load(&TYPED.replace(right, wrong)).unwrap_err().to_string());
    insta::assert_snapshot!(errors.join("\n"));
}

#[test]
fn a_typed_graph_may_have_lists_of_tubes_single_axes_and_infinities() -> Result<()> {
    let graph = load(
        r#"{"version": 1, "funnels": [["x", {"dtype": "f64", "shape": [null]}]], "nodes": [
          {"name": "all", "tank": "concatenate", "inputs": [["x", {"dtype": "f64", "shape": [1], "data": ["-inf"]}]]},
          {"tank": {"min": {"axis": 0}}, "inputs": ["all"]}]}"#,
    )?;
    assert_eq!(
        crate::round_trip(&graph, &[NDArray::from([1.0])]).taps[0],
        NDArray::scalar(f64::NEG_INFINITY).into()
    );
    Ok(())
}

#[test]
fn a_small_file_cannot_ask_for_endless_parts() {
    let refusal = |nodes: &str| {
        let funnels = r#"[["x", {"dtype": "f64", "shape": [null]}]]"#;
        load(&format!(r#"{{"version": 1, "funnels": {funnels}, "nodes": [{nodes}]}}"#))
            .unwrap_err()
            .to_string()
    };
    let nested = |depth| {
        format!(
            r#"{{"tank": "do_nothing", "inputs": [{}"x"{}]}}"#,
            r#"["x", "#.repeat(depth),
            "]".repeat(depth)
        )
    };
    assert!(refusal(&nested(40)).contains("32 deep"));
    let copies = r#"{"tank": {"clone_many": {"num": 60000}}, "inputs": [["x", "x"]]}"#;
    assert!(refusal(copies).contains("100,000 arrays"));
}
