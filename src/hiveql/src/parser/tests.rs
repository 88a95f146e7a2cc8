use crate::ast::{ExprKind, Statement};
use crate::{MAX_DEPTH, parse, parse_expression, parse_type};

#[test]
fn a_syntax_error_names_its_place_and_what_was_expected() {
    let error = parse("select a,\n  from t").unwrap_err().to_string();
    assert_eq!(error, "ParseException line 2:2 cannot recognize input near 'from' 't' '<EOF>': expected an expression");
}

#[test]
fn a_type_reads_back_from_its_text() {
    let text = "map<string,array<struct<a:decimal(5,2),b:uniontype<int,varchar(3)>>>>";
    assert_eq!(parse_type(text).unwrap().to_string(), text);
}

#[test]
fn a_view_keeps_its_text() {
    let Statement::CreateView(view) = parse("create view v as\n SELECT 'é' -- why\n FROM t ;").unwrap() else {
        panic!("not a view");
    };
    assert_eq!(view.query.text, "SELECT 'é' -- why\n FROM t");
}

#[test]
fn long_chains_stay_flat() {
    let chain = parse_expression(&vec!["a = 1"; 10_000].join(" or ")).unwrap();
    assert!(matches!(chain.kind, ExprKind::Or(terms) if terms.len() == 10_000));
    assert!(parse(&vec!["select 1"; 2_000].join(" union all ")).is_ok());
}

#[test]
fn every_way_to_nest_is_bounded() {
    let deep = |open: &str, close: &str| format!("{}1{}", open.repeat(MAX_DEPTH), close.repeat(MAX_DEPTH));
    let chains_in_chains = format!("((1{0}){0}){0}", "+1".repeat(MAX_DEPTH / 2));
    let texts = [deep("(", ")"), deep("- ", ""), deep("", "+1"), deep("", "[0]"), deep("a[", "]"), chains_in_chains];
    let check = move || {
        for text in texts {
            assert!(parse_expression(&text).unwrap_err().message.contains("levels deep"));
        }
    };
    std::thread::Builder::new().stack_size(64 << 20).spawn(check).unwrap().join().unwrap();
}
