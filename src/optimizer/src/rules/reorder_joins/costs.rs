//! The size and the cost of joining two sets of a graph's inputs.

use itertools::Itertools;
use plan::Expr;

use crate::estimate::{ColumnEstimate, Relation, key_combinations};
use crate::facts::{ColumnSet, Inputs, JoinGraph, equals, members, reachable, split_condition};

/// Costs, in probes of a hash table that fits the processor's cache.
const INSERT_ROW: f64 = 3.0;
const STORE_BYTE: f64 = 1.0 / 16.0;
const YIELD_ROW: f64 = 0.5;
const YIELD_BYTE: f64 = 1.0 / 32.0;
/// A table of this many rows doubles the cost of a probe, and a larger one at most triples it.
const CACHED_ROWS: f64 = 500_000.0;

/// Some inputs, joined.
#[derive(Clone, Copy)]
pub struct Joined {
    pub inputs: Inputs,
    pub rows: f64,
    pub cost: f64,
    width: f64,
    /// The inputs that a condition links to these, and those that an equality does.
    neighbors: Inputs,
    equated: Inputs,
}

/// Columns that the conditions make equal.
struct Class {
    inputs: Inputs,
    /// Those of the larger tables first.
    members: Vec<Member>,
}

struct Member {
    input: Inputs,
    column: Expr,
    estimate: ColumnEstimate,
}

/// Any other term of the inner joins' conditions.
struct Term {
    inputs: Inputs,
    expr: Expr,
    selectivity: f64,
}

struct Dependent {
    needs: Inputs,
    /// Rows yielded for each left row.
    growth: f64,
}

pub struct Costs {
    pub leaves: Vec<Joined>,
    classes: Vec<Class>,
    terms: Vec<Term>,
    dependents: Vec<Option<Dependent>>,
}

impl Costs {
    /// Takes the graph's conditions.
    pub fn new(graph: &mut JoinGraph, relations: &[Relation]) -> Self {
        let all = combined(relations, Inputs::MAX);
        let dependents = (0..relations.len()).map(|index| dependent(graph, relations, index)).collect();
        let mut costs = Self { leaves: Vec::new(), classes: Vec::new(), terms: Vec::new(), dependents };
        let mut equalities = graph.terms().filter_map(|it| graph.equated_inputs(it)).map(|(a, b)| a | b).collect_vec();
        for term in std::mem::take(&mut graph.conditions).into_iter().unique() {
            costs.add_term(term, graph, &all);
        }
        for class in &mut costs.classes {
            let table_rows = |member: &Member| member.estimate.origin.map_or(member.estimate.domain, |(_, rows)| rows);
            class.members.sort_by(|a, b| table_rows(b).total_cmp(&table_rows(a)));
        }
        equalities.extend(costs.classes.iter().map(|class| class.inputs));
        let links = costs.links(&equalities);
        costs.leaves = (relations.iter().enumerate())
            .map(|(index, relation)| {
                let inputs = 1 << index;
                let linked = |links: &[Inputs]| links.iter().filter(|&it| it & inputs != 0).fold(0, |all, it| all | it);
                let (neighbors, equated) = (linked(&links), linked(&equalities));
                Joined { inputs, rows: relation.rows.max(1.0), cost: 0.0, width: relation.width(), neighbors, equated }
            })
            .collect();
        costs
    }

    fn add_term(&mut self, term: Expr, graph: &JoinGraph, all: &Relation) {
        let inputs = graph.inputs_of(&term);
        let is_equality = graph.equated_inputs(&term).is_some();
        let selectivity = match term.as_call() {
            // A dependent input's columns may be NULL-padded, so nothing follows from their being equal.
            Some(("=", [a, b]))
                if is_equality
                    && a.ty == b.ty
                    && a.as_column().and(b.as_column()).is_some()
                    && members(inputs).all(|index| self.dependents[index].is_none()) =>
            {
                let member = |column: &Expr| Member {
                    input: graph.inputs_of(column),
                    column: column.clone(),
                    estimate: all.of(column),
                };
                return self.unite(vec![member(a), member(b)]);
            }
            Some((_, [a, b])) if is_equality => 1.0 / key_combinations(&[(all.of(a), all.of(b))]),
            _ => all.selectivity(&term),
        };
        // A term without columns goes to the first input, which is never a dependent one.
        self.terms.push(Term { inputs: inputs.max(1), expr: term, selectivity });
    }

    fn unite(&mut self, pair: Vec<Member>) {
        let overlaps =
            |class: &mut Class| class.members.iter().any(|old| pair.iter().any(|it| it.column == old.column));
        let old = self.classes.extract_if(.., overlaps).flat_map(|class| class.members).collect_vec();
        let members = old.into_iter().chain(pair).unique_by(|member| member.column.as_column()).collect_vec();
        self.classes.push(Class { inputs: members.iter().fold(0, |all, member| all | member.input), members });
    }

    /// The sets of inputs that may be joined with each other. If a cross product cannot be avoided, any may.
    fn links(&self, equalities: &[Inputs]) -> Vec<Inputs> {
        let count = self.dependents.len();
        let everything = Inputs::MAX >> (Inputs::BITS as usize - count);
        let dependents = self.dependents.iter().enumerate().filter_map(|(index, it)| Some((index, it.as_ref()?.needs)));
        let mut links = equalities.to_vec();
        links.extend(self.terms.iter().map(|term| term.inputs));
        links.extend(dependents.map(|(index, needs)| needs | 1 << index));
        if reachable(1, &links) == everything { links } else { vec![everything] }
    }

    fn dependent(&self, inputs: Inputs) -> Option<&Dependent> {
        inputs.is_power_of_two().then(|| self.dependents[inputs.trailing_zeros() as usize].as_ref())?
    }

    pub fn can_join(&self, left: &Joined, right: &Joined) -> bool {
        self.dependent(left.inputs).is_none()
            && self.dependent(right.inputs).is_none_or(|it| it.needs & !left.inputs == 0)
    }

    pub fn are_linked(left: &Joined, right: &Joined) -> bool {
        left.neighbors & right.inputs != 0
    }

    pub fn rows(&self, left: &Joined, right: &Joined) -> f64 {
        let passing: f64 = self.new_terms(left.inputs, right.inputs).map(|term| term.selectivity).product();
        let matches = match self.dependent(right.inputs) {
            Some(dependent) => left.rows * dependent.growth,
            None => {
                let keys = self.classes.iter().filter_map(|class| class.estimate(left).zip(class.estimate(right)));
                left.rows * right.rows / key_combinations(&keys.collect_vec())
            }
        };
        (matches * passing).clamp(1.0, 1e30)
    }

    /// The join yields `rows` rows.
    pub fn join(left: &Joined, right: &Joined, rows: f64) -> Joined {
        let (hashed, streamed) = if left.rows < right.rows { (left, right) } else { (right, left) };
        let cache_misses = 1.0 + (hashed.rows / CACHED_ROWS).min(2.0);
        let probe = if left.equated & right.inputs != 0 { cache_misses } else { hashed.rows };
        let width = left.width + right.width;
        let building = hashed.rows * (INSERT_ROW * cache_misses + hashed.width * STORE_BYTE);
        Joined {
            inputs: left.inputs | right.inputs,
            rows,
            cost: left.cost + right.cost + building + streamed.rows * probe + rows * (YIELD_ROW + width * YIELD_BYTE),
            width,
            neighbors: left.neighbors | right.neighbors,
            equated: left.equated | right.equated,
        }
    }

    /// The terms that can be checked once these sets are joined, and not before.
    fn new_terms(&self, left: Inputs, right: Inputs) -> impl Iterator<Item = &Term> {
        let checked_on_right = if self.dependent(right).is_some() { 0 } else { right };
        self.terms.iter().filter(move |Term { inputs, .. }| {
            inputs & !(left | right) == 0 && inputs & !left != 0 && inputs & !checked_on_right != 0
        })
    }

    pub fn terms_between(&self, left: Inputs, right: Inputs) -> Expr {
        let keys = self.classes.iter().filter_map(|class| {
            Some(equals(class.within(left).next()?.column.clone(), class.within(right).next()?.column.clone()))
        });
        Expr::and(keys.chain(self.new_terms(left, right).map(|term| term.expr.clone())))
    }

    /// What one input must meet by itself.
    pub fn terms_within(&self, index: usize) -> Expr {
        let pairs = self.classes.iter().flat_map(|class| class.within(1 << index).tuple_windows());
        let own = self.terms.iter().filter(|term| term.inputs == 1 << index && self.dependents[index].is_none());
        let pairs = pairs.map(|(a, b)| equals(a.column.clone(), b.column.clone()));
        Expr::and(pairs.chain(own.map(|term| term.expr.clone())))
    }
}

impl Class {
    fn within(&self, inputs: Inputs) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(move |member| member.input & inputs != 0)
    }

    /// The values that are left once these inputs are joined.
    fn estimate(&self, joined: &Joined) -> Option<ColumnEstimate> {
        let mut members = self.within(joined.inputs).map(|member| member.estimate);
        let first = members.next()?;
        Some(members.fold(ColumnEstimate { distinct: first.distinct.min(joined.rows), ..first }, |a, b| {
            ColumnEstimate { distinct: a.distinct.min(b.distinct), domain: a.domain.min(b.domain), ..a }
        }))
    }
}

/// The columns of these inputs side by side.
fn combined(relations: &[Relation], inputs: Inputs) -> Relation {
    let chosen = members(inputs).map_while(|index| relations.get(index)).collect_vec();
    Relation {
        rows: chosen.iter().map(|relation| relation.rows).fold(1.0, f64::max),
        columns: chosen.iter().flat_map(|relation| &relation.columns).copied().collect(),
    }
}

fn dependent(graph: &JoinGraph, relations: &[Relation], index: usize) -> Option<Dependent> {
    let input = &graph.inputs[index];
    let (kind, condition) = input.dependent.as_ref()?;
    let needs = graph.inputs_of(condition) & !(1 << index);
    let left = combined(relations, needs);
    let columns = members(needs).fold(ColumnSet::default(), |all, it| all.union(&graph.inputs[it].columns));
    let (keys, residual) = split_condition(condition, &columns, &input.columns);
    let rows = left.rows;
    Some(Dependent { needs, growth: left.joined(relations[index].clone(), *kind, &keys, &residual).rows / rows })
}
