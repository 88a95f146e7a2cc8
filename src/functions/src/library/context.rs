//! Functions that answer from the session or the server rather than from a row.

use std::sync::atomic::{AtomicI64, Ordering};

use common::{Error, HiveType, Result, Value};
use jiff::Timestamp;
use plan::Expr;
use rand::Rng;

use super::output::texts;
use crate::registry::{Call, Kernel, Param, Scalar};

pub static FUNCTIONS: &[Scalar] = &[
    Scalar::new(
        &["current_database", "current_schema"],
        "current_database()",
        "The database that USE chose.",
        ("current_database() IS NULL", "false"),
        |call| fixed(call, Expr::string(&call.env.database)),
    ),
    Scalar::new(
        &["current_catalog"],
        "current_catalog()",
        "The name of the catalog. There is only one.",
        ("current_catalog()", "hive"),
        |call| fixed(call, Expr::string("hive")),
    ),
    Scalar::new(
        &["current_user", "logged_in_user"],
        "current_user()",
        "The user who opened the session.",
        ("current_user() IS NULL", "false"),
        |call| fixed(call, Expr::string(&call.env.user)),
    ),
    Scalar::new(
        &["current_groups"],
        "current_groups()",
        "The user's groups. Skep keeps none, so the array is empty.",
        ("current_groups()", "[]"),
        |call| fixed(call, Expr::literal(Value::List(Vec::new()), HiveType::array(HiveType::String))),
    ),
    Scalar::new(
        &["current_authorizer"],
        "current_authorizer()",
        "The authorization plug-in. Skep has none, so this is NULL, as in a Hive without one.",
        ("current_authorizer()", "NULL"),
        |call| fixed(call, Expr::null(HiveType::String)),
    ),
    Scalar::new(
        &["version"],
        "version()",
        "The version of Hive whose answers Skep gives, then Skep's own as the revision.",
        ("substr(version(), 1, 11)", "4.1.0 rSkep"),
        |call| fixed(call, Expr::string(format!("{HIVE_VERSION} rSkep_{}", SKEP_VERSION.replace('.', "_")))),
    ),
    Scalar::new(
        &["buildversion"],
        "buildversion()",
        "The same two versions, in the words of Hive's build information.",
        ("substr(buildversion(), 1, 15)", "4.1.0 from Skep"),
        |call| fixed(call, Expr::string(format!("{HIVE_VERSION} from Skep {SKEP_VERSION}"))),
    ),
    Scalar::new(
        &["typeof"],
        "typeof(value)",
        "The name of the value's type.",
        ("typeof(1.5)", "decimal(2,1)"),
        |call| call.signature(&[Param::Any], 1).and_then(|()| Kernel::rewrite(Expr::string(call.ty(0).to_string()))),
    ),
    Scalar::new(&["uuid"], "uuid()", "A new random UUID for each row.", ("length(uuid())", "36"), uuid).volatile(),
    Scalar::new(
        &["surrogate_key"],
        "surrogate_key()",
        "A BIGINT for each row that this server has not given out before.",
        ("surrogate_key() > 0", "true"),
        surrogate_key,
    )
    .volatile(),
];

const HIVE_VERSION: &str = "4.1.0";
const SKEP_VERSION: &str = env!("CARGO_PKG_VERSION");

fn fixed(call: &Call, answer: Expr) -> Result<Kernel> {
    call.arity(0..=0)?;
    Kernel::rewrite(answer)
}

fn uuid(call: &mut Call) -> Result<Kernel> {
    call.arity(0..=0)?;
    Kernel::new(HiveType::String, |args| {
        let (mut random, mut buffer) = (rand::rng(), uuid::Uuid::encode_buffer());
        texts(args, |_, out| {
            let id = uuid::Builder::from_random_bytes(random.random::<u128>().to_le_bytes()).into_uuid();
            out.push(id.hyphenated().encode_lower(&mut buffer))
        })
    })
}

/// Keys count up from the clock's nanoseconds. They are made more slowly than it ticks, so a restart repeats none.
fn surrogate_key(call: &mut Call) -> Result<Kernel> {
    static NEXT: AtomicI64 = AtomicI64::new(0);
    if !call.args.is_empty() {
        return Err(Error::unsupported("surrogate_key with bits for write and task ids"));
    }
    Kernel::new(HiveType::BigInt, |args| {
        NEXT.fetch_max(Timestamp::now().as_nanosecond() as i64, Ordering::Relaxed);
        let first = NEXT.fetch_add(args.rows as i64, Ordering::Relaxed);
        Ok(args.bigints(|row| Some(first + row as i64)))
    })
}
