//! Orders each run of joins by its estimated cost (what Hive asks Calcite for).
//!
//! The run is taken apart into a [`JoinGraph`], `costs` says what joining any two sets of its inputs takes, and
//! `search` finds the cheapest tree, bushy or not. Columns that are equal through a chain of equalities may be joined
//! directly, and semi joins go wherever they cost least. A join with a hint stays where it was written.

mod costs;
mod search;

use common::Result;
use common::settings::optimizer as settings;
use plan::{Expr, JoinKind, Plan, Query};

use self::costs::Costs;
use self::search::Tree;
use super::{Rewrite, Transform};
use crate::context::{Context, Rule};
use crate::estimate::Relation;
use crate::facts::{GraphInput, Inputs, JoinGraph, any_operator, describe, roots};

const RULE: Rule = Rule::optional("JoinReorder", &settings::REORDER_JOINS);
pub const TRANSFORM: Transform = Transform { rule: RULE, rewrite: Rewrite::Query(apply) };

fn apply(query: &mut Query, context: &mut Context) -> Result<bool> {
    if roots(query).any(|plan| any_operator(plan, &mut has_an_order_to_choose)) {
        context.estimator.learn_shared(&query.shared);
        roots(query).for_each(|plan| drop(visit(plan, context)));
    }
    Ok(false)
}

fn has_an_order_to_choose(plan: &Plan) -> bool {
    match plan {
        Plan::Filter { input, .. } => JoinGraph::starts_at(plan) && has_an_order_to_choose(input),
        _ => JoinGraph::starts_at(plan) && plan.inputs().into_iter().any(JoinGraph::starts_at),
    }
}

fn visit(plan: &mut Plan, context: &mut Context) -> Relation {
    if !has_an_order_to_choose(plan) {
        let inputs = plan.inputs_mut().into_iter().map(|input| visit(input, context)).collect();
        return context.estimator.derive(plan, inputs);
    }
    let mut graph = JoinGraph::new(std::mem::take(plan));
    let relations = graph.inputs.iter_mut().map(|input| visit(&mut input.plan, context)).collect::<Vec<_>>();
    let costs = Costs::new(&mut graph, &relations);
    let tree = search::cheapest(&costs);
    context.fired(RULE, text(&tree, &graph));
    let mut inputs = graph.inputs.into_iter().zip(relations).map(Some).collect::<Vec<_>>();
    let joined = assemble(&tree, &costs, &mut inputs, context);
    *plan = joined.input.plan;
    joined.relation
}

struct Assembled {
    input: GraphInput,
    relation: Relation,
    inputs: Inputs,
}

fn assemble(tree: &Tree, costs: &Costs, inputs: &mut [Option<(GraphInput, Relation)>], context: &Context) -> Assembled {
    let (mut joined, filter) = match tree {
        Tree::Input(index) => {
            let (input, relation) = inputs[*index].take().expect("a tree has each input once");
            (Assembled { input, relation, inputs: 1 << index }, costs.terms_within(*index))
        }
        Tree::Join(left, right) => {
            let (left, right) = (assemble(left, costs, inputs, context), assemble(right, costs, inputs, context));
            let between = costs.terms_between(left.inputs, right.inputs);
            let (kind, condition, filter) = match right.input.dependent {
                Some((kind, condition)) => (kind, condition, between),
                None => (JoinKind::Inner, between, Expr::boolean(true)),
            };
            let plan = left.input.plan.join(kind, right.input.plan, condition);
            let relation = context.estimator.derive(&plan, vec![left.relation, right.relation]);
            let input = GraphInput { plan, ..left.input };
            (Assembled { input, relation, inputs: left.inputs | right.inputs }, filter)
        }
    };
    joined.relation = joined.relation.filtered(&filter);
    joined.input.plan = joined.input.plan.filter(filter);
    joined
}

fn text(tree: &Tree, graph: &JoinGraph) -> String {
    match tree {
        Tree::Input(index) => describe(&graph.inputs[*index].plan),
        Tree::Join(left, right) => format!("({}, {})", text(left, graph), text(right, graph)),
    }
}
