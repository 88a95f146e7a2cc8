//! Comparisons, packed straight to bits.

use arrow::array::*;
use arrow::buffer::BooleanBuffer;
use arrow::compute::kernels::cmp;
use arrow::datatypes::{ArrowNativeType, DataType};
use common::{HiveType, Result};
use plan::Expr;

use super::alignment::align;
use crate::comparable::comparator;
use crate::registry::{COSTLY, Call, Cost, Datum, Kernel};
use crate::vector::{self, Operand, with_native};
use crate::{coerce, is_deterministic};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Comparison {
    Equal,
    NotEqual,
    NullSafeEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Comparison {
    pub(super) fn symbol(self) -> &'static str {
        ["=", "<>", "<=>", "<", "<=", ">", ">="][self as usize]
    }

    /// The same test with its sides exchanged.
    pub(super) fn flipped(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::Greater => Self::Less,
            Self::GreaterOrEqual => Self::LessOrEqual,
            symmetric => symmetric,
        }
    }

    pub(super) fn bind(self, call: &mut Call) -> Result<Kernel> {
        call.arity(2..=2)?;
        align(call, self)?;
        let orders = self.flipped() != self;
        if orders && matches!(call.ty(0), HiveType::Map(..) | HiveType::Union(_)) {
            return Err(call.wrong(format_args!("values of type {} have no order", call.ty(0))));
        }
        Kernel::cheap(HiveType::Boolean, cost(call.ty(0)), move |args| {
            let (left, right, rows) = (&args.values[0], &args.values[1], args.rows);
            let values = compare(self, left, right, rows)?;
            let Some(nulls) = args.nulls() else { return Ok(vector::booleans(values, None)) };
            if self != Self::NullSafeEqual {
                return Ok(vector::booleans(values, Some(nulls)));
            }
            let is_null = |side: &Datum| side.nulls(rows).map_or(vector::filled(false, rows), |it| !it.inner());
            Ok(vector::booleans(&(&values & nulls.inner()) | &(&is_null(left) & &is_null(right)), None))
        })
    }
}

pub(super) fn cost(ty: &HiveType) -> Cost {
    match ty.arrow() {
        DataType::Utf8View | DataType::BinaryView | DataType::Decimal128(..) => 6,
        DataType::List(_) | DataType::Map(..) | DataType::Struct(_) => COSTLY,
        _ => 2,
    }
}

pub(super) fn between(call: &mut Call) -> Result<Kernel> {
    call.arity(3..=3)?;
    if is_deterministic(&call.args[0]) {
        let bound =
            |name, index: usize| crate::call(name, vec![call.args[0].clone(), call.args[index].clone()], call.env);
        return Kernel::rewrite(Expr::and([bound(">=", 1)?, bound("<=", 2)?]));
    }
    // Written out twice, `rand()` would be two numbers.
    let ty = call.args.iter().try_fold(HiveType::Void, |ty, arg| coerce::comparison(&ty, &arg.ty));
    let ty = ty.ok_or_else(|| call.wrong("the bounds cannot be compared with the value"))?;
    (0..3).try_for_each(|index| call.cast(index, &ty))?;
    Kernel::new(HiveType::Boolean, |args| {
        let bound = |comparison, index: usize| compare(comparison, &args.values[0], &args.values[index], args.rows);
        let within = &bound(Comparison::GreaterOrEqual, 1)? & &bound(Comparison::LessOrEqual, 2)?;
        Ok(vector::booleans(within, args.nulls()))
    })
}

/// Compares two values of one type in each row. The bit of a row with a NULL is arbitrary.
pub(crate) fn compare(comparison: Comparison, left: &Datum, right: &Datum, rows: usize) -> Result<BooleanBuffer> {
    if left.constant && right.constant {
        let bit = compare(comparison, &Datum::column(left.array.clone()), right, 1)?.value(0);
        return Ok(vector::filled(bit, rows));
    }
    Ok(match comparison {
        Comparison::Equal | Comparison::NullSafeEqual => equal(left, right, rows)?,
        Comparison::NotEqual => !&equal(left, right, rows)?,
        Comparison::Less => less(left, right, rows)?,
        Comparison::GreaterOrEqual => !&less(left, right, rows)?,
        Comparison::Greater => less(right, left, rows)?,
        Comparison::LessOrEqual => !&less(right, left, rows)?,
    })
}

fn equal(left: &Datum, right: &Datum, rows: usize) -> Result<BooleanBuffer> {
    fn fixed<T: Ordered>(left: &Datum, right: &Datum) -> BooleanBuffer {
        let values = vector::values::<T>(&left.array);
        match Operand::<T>::of(right) {
            Operand::Column(others) => vector::pack_pairs(values, others, T::same),
            Operand::Constant(other) => vector::pack(values, move |value| value.same(other)),
        }
    }
    if left.constant {
        return equal(right, left, rows);
    }
    Ok(match left.array.data_type() {
        DataType::Utf8View if right.constant && right.array.is_valid(0) => {
            equal_text(left.array.as_string_view(), right.array.as_string_view().value(0))
        }
        DataType::Utf8View | DataType::BinaryView | DataType::Boolean => cmp::eq(left, right)?.into_parts().0,
        ty => with_native!(ty, T => fixed::<T>(left, right), _ => by_comparator(left, right, rows, |it| it.is_eq())),
    })
}

fn less(left: &Datum, right: &Datum, rows: usize) -> Result<BooleanBuffer> {
    fn fixed<T: Ordered>(left: &Datum, right: &Datum) -> BooleanBuffer {
        match (Operand::<T>::of(left), Operand::<T>::of(right)) {
            (Operand::Column(left), Operand::Column(right)) => vector::pack_pairs(left, right, T::less),
            (Operand::Column(left), Operand::Constant(b)) => vector::pack(left, move |a| a.less(b)),
            (Operand::Constant(a), _) => vector::pack(vector::values(&right.array), move |b| a.less(b)),
        }
    }
    Ok(match left.array.data_type() {
        DataType::Utf8View | DataType::BinaryView | DataType::Boolean => cmp::lt(left, right)?.into_parts().0,
        ty => with_native!(ty, T => fixed::<T>(left, right), _ => by_comparator(left, right, rows, |it| it.is_lt())),
    })
}

fn by_comparator(left: &Datum, right: &Datum, rows: usize, test: fn(std::cmp::Ordering) -> bool) -> BooleanBuffer {
    let compare = comparator(&left.array, &right.array);
    BooleanBuffer::collect_bool(rows, |row| test(compare(left.index(row), right.index(row))))
}

/// A view begins with the length and the first four bytes, and holds all of a short text, so few bytes are visited.
pub(super) fn equal_text(array: &StringViewArray, text: &str) -> BooleanBuffer {
    let views: &[[u64; 2]] = bytemuck::cast_slice(array.views());
    let [head, tail]: [u64; 2] = bytemuck::cast(make_view(text.as_bytes(), 0, 0));
    if text.len() <= MAX_INLINE_VIEW_LEN as usize {
        return vector::pack(views, move |[a, b]| (a ^ head) | (b ^ tail) == 0);
    }
    let mut equal = BooleanBufferBuilder::new(array.len());
    equal.append_n(array.len(), false);
    for row in vector::pack(views, move |[a, _]| a == head).set_indices() {
        equal.set_bit(row, array.value(row) == text);
    }
    equal.finish()
}

impl arrow::array::Datum for Datum {
    fn get(&self) -> (&dyn Array, bool) {
        (&self.array, self.constant)
    }
}

/// Hive's order on numbers, in which NaN equals itself and follows all others, and the two zeros are equal.
pub(crate) trait Ordered: ArrowNativeType {
    #[inline(always)]
    fn is_nan(self) -> bool {
        self.partial_cmp(&self).is_none()
    }

    #[inline(always)]
    fn same(self, other: Self) -> bool {
        (self == other) | (self.is_nan() & other.is_nan())
    }

    #[inline(always)]
    fn less(self, other: Self) -> bool {
        (self < other) | (!self.is_nan() & other.is_nan())
    }
}

impl<T: ArrowNativeType> Ordered for T {}
