//! A run of joins as a bag of inputs and conditions, which may be put together in another order.
//!
//! Inner joins commute. So do left outer, semi and anti joins with them and with each other, since each looks at one
//! left row at a time: such a join's right side is a *dependent* input, which may be attached to any set of inputs
//! that has the columns that its condition reads.

use plan::{Expr, Join, JoinKind, Plan};

use super::{ColumnSet, conjuncts, is_volatile};

/// A set of a graph's inputs, one bit for each.
pub type Inputs = u64;

pub struct GraphInput {
    pub plan: Plan,
    pub columns: ColumnSet,
    /// The kind and condition of the join that attaches a dependent input.
    pub dependent: Option<(JoinKind, Expr)>,
}

#[derive(Default)]
pub struct JoinGraph {
    pub inputs: Vec<GraphInput>,
    /// The terms of the inner joins' conditions, and of the filters among the joins.
    pub conditions: Vec<Expr>,
}

impl JoinGraph {
    /// Whether the plan starts a run of joins.
    pub fn starts_at(plan: &Plan) -> bool {
        match plan {
            Plan::Join(join) => {
                join.kind != JoinKind::FullOuter && join.hint.is_none() && !is_volatile(&join.condition)
            }
            Plan::Filter { input, predicate } => Self::starts_at(input) && !is_volatile(predicate),
            _ => false,
        }
    }

    pub fn new(plan: Plan) -> Self {
        let mut graph = Self::default();
        graph.add(plan, &mut (Inputs::BITS - 1));
        graph
    }

    /// Takes apart at most `joins_left` joins, so that the inputs fit the bits of [`Inputs`].
    fn add(&mut self, plan: Plan, joins_left: &mut u32) {
        if *joins_left == 0 || !Self::starts_at(&plan) {
            return self.add_input(plan, None);
        }
        match plan {
            Plan::Filter { input, predicate } => {
                self.add(*input, joins_left);
                self.conditions.extend(predicate.into_conjuncts());
            }
            Plan::Join(Join { left, right, kind, condition, .. }) => {
                *joins_left -= 1;
                let (left, right, kind) = match kind {
                    JoinKind::RightOuter => (right, left, JoinKind::LeftOuter),
                    _ => (left, right, kind),
                };
                self.add(*left, joins_left);
                if kind == JoinKind::Inner {
                    self.add(*right, joins_left);
                    self.conditions.extend(condition.into_conjuncts());
                } else {
                    self.add_input(*right, Some((kind, condition)));
                }
            }
            other => self.add_input(other, None),
        }
    }

    fn add_input(&mut self, plan: Plan, dependent: Option<(JoinKind, Expr)>) {
        self.inputs.push(GraphInput { columns: ColumnSet::of(&plan), plan, dependent });
    }

    /// The inputs whose columns the expression reads.
    pub fn inputs_of(&self, expr: &Expr) -> Inputs {
        let read = ColumnSet::read_by([expr]);
        let inputs = self.inputs.iter().enumerate();
        inputs.filter(|(_, input)| input.columns.intersects(&read)).fold(0, |all, (index, _)| all | 1 << index)
    }

    /// The inputs that each side of an equality reads, if they are apart.
    pub fn equated_inputs(&self, term: &Expr) -> Option<(Inputs, Inputs)> {
        let ("=" | "<=>", [left, right]) = term.as_call()? else { return None };
        let (left, right) = (self.inputs_of(left), self.inputs_of(right));
        (left != 0 && right != 0 && left & right == 0).then_some((left, right))
    }

    /// Every term of every join's condition.
    pub fn terms(&self) -> impl Iterator<Item = &Expr> {
        let dependents = self.inputs.iter().filter_map(|input| input.dependent.as_ref());
        self.conditions.iter().chain(dependents.flat_map(|(_, condition)| conjuncts(condition)))
    }
}

/// The positions of the inputs in the set.
pub fn members(mut inputs: Inputs) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let first = (inputs != 0).then(|| inputs.trailing_zeros() as usize)?;
        inputs &= inputs - 1;
        Some(first)
    })
}

/// The inputs that can be reached from `start` through `links`, each of which connects all of its inputs.
pub fn reachable(start: Inputs, links: &[Inputs]) -> Inputs {
    let grown = links.iter().filter(|&link| link & start != 0).fold(start, |all, link| all | link);
    if grown == start { start } else { reachable(grown, links) }
}
