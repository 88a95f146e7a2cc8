use crate::ast::{ExprKind, Statement};
use crate::{MAX_DEPTH, parse, parse_expression, parse_type, split_statements, with_backticks};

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

/// Damaged statements get an error or a tree, never a panic.
#[test]
fn mutated_statements_do_not_panic() {
    const SEEDS: &[&str] = &[
        r"with c(a) as (select 1.5BD, 'é\u00e9\101''x', `q``r`) select /*+ mapjoin(c) */ trim(both 'a' from b), x.* from c",
        "select sum(a) over (partition by (a, b) order by c rows 1 preceding) from db.2020_t tablesample (1k) t limit 1, 2",
        "from t lateral view explode(a) v as b insert into u partition (p = 1) select transform(a) using 'cat' as k int",
        "create table t (a struct<B:map<int,char(2)>> default 1 check (a > 0)) skewed by (a) on ((1)) stored as orc",
        "select _utf-8 0xC3A9, \"d\", interval '1' day, (select 1) in ((select 2) union (select 3)); -- c\nset a=/*;",
    ];
    let mut state = 1_u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % bound
    };
    let seeds: Vec<Vec<char>> = SEEDS.iter().map(|seed| seed.chars().collect()).collect();
    for round in 0..10_000 {
        let (mut text, donor) = (seeds[round % seeds.len()].clone(), &seeds[below(seeds.len())]);
        for _ in 0..=below(3) {
            let (at, from) = (below(text.len()), below(donor.len()));
            text.splice(at..text.len().min(at + below(6)), donor[from..].iter().take(below(9)).copied());
        }
        let text: String = text.into_iter().collect();
        if let Err(error) = parse(&text) {
            assert!(
                error.position.is_none_or(|it| (1..=text.matches('\n').count() + 1).contains(&(it.line as usize))),
                "{text}"
            );
        }
        assert!(split_statements(&with_backticks(&text)).iter().all(|piece| !piece.text.is_empty()), "{text}");
    }
}
