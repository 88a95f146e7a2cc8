//! Compiles expressions into a graph of kernels in which equal subexpressions are one node.

use arrow::array::ArrayRef;
use common::{Environment, Error, HiveType, Result};
use hashbrown::HashMap;
use plan::{ColumnId, Expr, ExprKind};

use crate::registry::{Args, Body, COSTLY, Cost, Datum, Run};
use crate::{binding, casts, constructors, operators};

pub(super) type NodeId = usize;

pub(super) enum Step {
    Input(usize),
    Constant(Datum),
    Kernel {
        run: Run<ArrayRef>,
        volatile: bool,
    },
    And,
    Or,
    /// The operands are conditions and their results in turn, then the result for the other rows.
    Case,
    Coalesce,
}

pub(super) struct Node {
    pub step: Step,
    pub operands: Vec<NodeId>,
    /// Of this node and all below it.
    pub cost: Cost,
    /// Whether its value is wanted more than once, and so worth keeping.
    pub shared: bool,
}

pub(super) struct Program {
    pub nodes: Vec<Node>,
}

impl Program {
    /// The program, and the node of each expression.
    pub fn compile(exprs: &[Expr], input: &[ColumnId], env: &Environment) -> Result<(Self, Vec<NodeId>)> {
        let mut compiler = Compiler { nodes: Vec::new(), known: HashMap::new(), input, env };
        let outputs = compiler.add_all(exprs)?;
        Ok((Self { nodes: compiler.nodes }, outputs))
    }
}

struct Compiler<'a> {
    nodes: Vec<Node>,
    known: HashMap<Expr, NodeId>,
    input: &'a [ColumnId],
    env: &'a Environment,
}

impl Compiler<'_> {
    fn add_all<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Result<Vec<NodeId>> {
        exprs.into_iter().map(|expr| self.add(expr)).collect()
    }

    fn add(&mut self, expr: &Expr) -> Result<NodeId> {
        if let Some(&node) = self.known.get(expr) {
            self.nodes[node].shared = true;
            return Ok(node);
        }
        let node = self.compile(expr)?;
        if binding::is_deterministic(expr) {
            self.known.insert(expr.clone(), node);
        }
        Ok(node)
    }

    fn compile(&mut self, expr: &Expr) -> Result<NodeId> {
        let kernel = |run: Run<ArrayRef>| Step::Kernel { run, volatile: false };
        let (step, cost) = match &expr.kind {
            ExprKind::Call { name, args } => return self.compile_call(name, args, &expr.ty),
            ExprKind::Column(id) => {
                let missing = || Error::execution(format!("column #{} is not among an operator's inputs", id.0));
                (Step::Input(self.input.iter().position(|input| input == id).ok_or_else(missing)?), 0)
            }
            ExprKind::Literal(value) => (Step::Constant(Datum::constant(value.repeat(&expr.ty, 1))), 0),
            ExprKind::Cast(operand) => {
                let (from, to, zone) = (operand.ty.clone(), expr.ty.clone(), self.env.zone.clone());
                let run = move |args: &Args| casts::convert(&args.values[0].array, &from, &to, &zone);
                (kernel(Box::new(run)), casts::cost(&operand.ty, &expr.ty))
            }
            ExprKind::InList { operand, values } => {
                let (run, cost) = operators::membership(&operand.ty, values);
                (kernel(run), cost)
            }
            &ExprKind::Field { index, .. } => {
                (kernel(Box::new(move |args| constructors::member(&args.values[0].array, index))), COSTLY)
            }
            ExprKind::And(_) => (Step::And, 0),
            ExprKind::Or(_) => (Step::Or, 0),
            ExprKind::Case { .. } => (Step::Case, 20),
        };
        let mut operands = self.add_all(expr.children())?;
        if let Step::And | Step::Or = step {
            // Costly terms keep their order, since an earlier one may guard a later one from failing.
            operands.sort_by_key(|&term| self.nodes[term].cost.min(COSTLY));
        }
        Ok(self.push(step, operands, cost))
    }

    fn compile_call(&mut self, name: &str, args: &[Expr], ty: &HiveType) -> Result<NodeId> {
        let (scalar, args, kernel) = binding::bind(name, args.to_vec(), self.env)?;
        let step = match kernel.body {
            Body::Rewrite(expr) => return self.add(&binding::cast(expr, ty)?),
            // A constant that has taken the place of a column can narrow a decimal result.
            _ if kernel.ty != *ty => {
                let call = Expr { kind: ExprKind::Call { name: name.to_owned(), args }, ty: kernel.ty };
                return self.add(&binding::cast(call, ty)?);
            }
            Body::Run(run) => Step::Kernel { run, volatile: !scalar.deterministic },
            Body::Coalesce => Step::Coalesce,
        };
        let operands = self.add_all(&args)?;
        Ok(self.push(step, operands, kernel.cost))
    }

    fn push(&mut self, step: Step, operands: Vec<NodeId>, own_cost: Cost) -> NodeId {
        let cost = operands.iter().fold(own_cost, |cost, &operand| cost.saturating_add(self.nodes[operand].cost));
        self.nodes.push(Node { step, operands, cost, shared: false });
        self.nodes.len() - 1
    }
}
