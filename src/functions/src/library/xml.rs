//! XPath 1.0 over XML text. As in Hive, namespaces play no part: elements go by their local names.

use arrow::array::ArrayRef;
use common::{Error, HiveType, Result, Value};
use sxd_document::dom::{ChildOfElement, Document};
use sxd_xpath::nodeset::Node;
use sxd_xpath::{Context, Factory, Value as Answer, XPath};

use crate::registry::{Args, Call, Kernel, Param, Scalar};

pub static FUNCTIONS: &[Scalar] = &[
    Scalar::new(
        &["xpath"],
        "xpath(xml, path)",
        "The array of the text and attribute nodes that an XPath finds.",
        ("xpath('<a><b>1</b><b>2</b></a>', 'a/b/text()')", r#"["1","2"]"#),
        |call| bind(call, HiveType::array(HiveType::String), node_texts),
    ),
    Scalar::new(
        &["xpath_string"],
        "xpath_string(xml, path)",
        "The text of the first node that an XPath finds.",
        ("xpath_string('<a><b>1</b><b>2</b></a>', 'a/b')", "1"),
        |call| bind(call, HiveType::String, |answer| Ok(Value::Text(answer.string()))),
    ),
    Scalar::new(
        &["xpath_boolean"],
        "xpath_boolean(xml, path)",
        "Whether an XPath is true, or finds a node.",
        ("xpath_boolean('<a><b>1</b></a>', 'a/c')", "false"),
        |call| bind(call, HiveType::Boolean, |answer| Ok(Value::Boolean(answer.boolean()))),
    ),
    Scalar::new(
        &["xpath_short"],
        "xpath_short(xml, path)",
        "The value of an XPath as a SMALLINT; 0 if it is no number.",
        ("xpath_short('<a><b>1</b><b>2</b></a>', 'count(a/b)')", "2"),
        |call| bind(call, HiveType::SmallInt, |answer| Ok(Value::Int((answer.number() as i32 as i16).into()))),
    ),
    Scalar::new(
        &["xpath_int"],
        "xpath_int(xml, path)",
        "The value of an XPath as an INT; 0 if it is no number.",
        ("xpath_int('<a><b>1</b><b>2</b></a>', 'sum(a/b)')", "3"),
        |call| bind(call, HiveType::Int, |answer| Ok(Value::Int((answer.number() as i32).into()))),
    ),
    Scalar::new(
        &["xpath_long"],
        "xpath_long(xml, path)",
        "The value of an XPath as a BIGINT; 0 if it is no number.",
        ("xpath_long('<a n=\"5000000000\"/>', 'a/@n')", "5000000000"),
        |call| bind(call, HiveType::BigInt, |answer| Ok(Value::Int(answer.number() as i64))),
    ),
    Scalar::new(
        &["xpath_float"],
        "xpath_float(xml, path)",
        "The value of an XPath as a FLOAT; NaN if it is no number.",
        ("xpath_float('<a>1.5</a>', 'a')", "1.5"),
        |call| bind(call, HiveType::Float, |answer| Ok(Value::Float((answer.number() as f32).into()))),
    ),
    Scalar::new(
        &["xpath_double", "xpath_number"],
        "xpath_double(xml, path)",
        "The value of an XPath as a DOUBLE; NaN if it is no number.",
        ("xpath_double('<a>3</a>', 'a div 4')", "0.75"),
        |call| bind(call, HiveType::Double, |answer| Ok(Value::Float(answer.number()))),
    ),
];

/// The library recurses over both the path and the document, so these keep it within a thread's stack.
const MAX_PATH_OPERATORS: usize = 64;
const MAX_ELEMENT_DEPTH: usize = 256;

type Convert = fn(Answer) -> Result<Value>;

fn bind(call: &mut Call, ty: HiveType, convert: Convert) -> Result<Kernel> {
    call.signature(&[Param::Text; 2], 2)?;
    if let Some(path) = call.constant(1).and_then(Value::as_text).filter(|path| !path.is_empty()) {
        Query::new(path).map_err(|error| call.wrong(error.message))?;
    }
    Kernel::new(ty.clone(), move |args| run(args, &ty, convert))
}

fn run(args: &Args, ty: &HiveType, convert: Convert) -> Result<ArrayRef> {
    let (documents, paths) = (args.text(0), args.text(1));
    // A compiled path cannot be shared between threads, so each batch has its own.
    let mut latest: Option<Query> = None;
    args.collect(ty, |row| {
        let (Some(xml), Some(path)) = (documents.get(row), paths.get(row)) else { return Ok(Value::Null) };
        if xml.is_empty() || path.is_empty() {
            return Ok(if ty.is_primitive() { Value::Null } else { Value::List(Vec::new()) });
        }
        let query = latest.take().filter(|query| query.path == path).map_or_else(|| Query::new(path), Ok)?;
        latest.insert(query).evaluate(xml, convert)
    })
}

struct Query<'a> {
    path: &'a str,
    compiled: XPath,
    context: Context<'static>,
}

impl<'a> Query<'a> {
    fn new(path: &'a str) -> Result<Self> {
        let invalid = |cause: &dyn std::fmt::Display| Error::execution(format!("Invalid XPath '{path}': {cause}"));
        if path.matches(['(', '[', '-', '+', '*', '|', '=', '<', '>', ' ']).count() > 4 * MAX_PATH_OPERATORS
            || path.matches(['(', '[']).count() > MAX_PATH_OPERATORS
        {
            return Err(invalid(&"it has too many operators"));
        }
        let compiled =
            Factory::new().build(path).map_err(|error| invalid(&error))?.ok_or_else(|| invalid(&"it is empty"))?;
        // The library needs a namespace for every prefix. No element is in this one.
        let mut context = Context::new();
        for (colon, _) in path.match_indices(':') {
            let before = path[..colon].rsplit(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '-' | '.')).next();
            context.set_namespace(before.unwrap_or_default(), "urn:unused");
        }
        Ok(Self { path, compiled, context })
    }

    fn evaluate(&self, xml: &str, convert: Convert) -> Result<Value> {
        let package = sxd_document::parser::parse(xml).map_err(|error| {
            Error::execution(format!("Invalid XML '{}': {error}", common::text::truncate_chars(xml, 100)))
        })?;
        let document = package.as_document();
        normalize(document)?;
        let answer = self.compiled.evaluate(&self.context, document.root());
        convert(answer.map_err(|error| Error::execution(format!("The XPath '{}' failed: {error}", self.path)))?)
    }
}

/// Drops namespaces, and joins the pieces of text that the parser makes around each entity.
fn normalize(document: Document) -> Result<()> {
    let mut waiting: Vec<_> = document.root().children().iter().filter_map(|it| Some((it.element()?, 1))).collect();
    while let Some((element, depth)) = waiting.pop() {
        if depth > MAX_ELEMENT_DEPTH {
            return Err(Error::execution(format!("XML is nested over {MAX_ELEMENT_DEPTH} elements deep")));
        }
        if element.name().namespace_uri().is_some() {
            element.set_name(element.name().local_part());
        }
        let children = element.children();
        let runs = children.chunk_by(|a, b| a.text().is_some() && b.text().is_some());
        if runs.clone().count() < children.len() {
            element.replace_children(runs.map(|run| {
                match run {
                    [only] => *only,
                    _ => document
                        .create_text(&run.iter().filter_map(|it| Some(it.text()?.text())).collect::<String>())
                        .into(),
                }
            }));
        }
        waiting.extend(children.into_iter().filter_map(ChildOfElement::element).map(|child| (child, depth + 1)));
    }
    Ok(())
}

fn node_texts(answer: Answer) -> Result<Value> {
    let Answer::Nodeset(nodes) = answer else {
        return Err(Error::execution("xpath needs a path that finds nodes; xpath_string takes any other"));
    };
    let texts = nodes.document_order().into_iter().filter(|node| !matches!(node, Node::Element(_) | Node::Root(_)));
    Ok(Value::List(texts.map(|node| Value::Text(node.string_value())).collect()))
}
