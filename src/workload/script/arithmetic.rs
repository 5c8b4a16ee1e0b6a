//! `$((...))`. `None` is a number that is not known without running the script.

use anyhow::Result;
use brush_parser::ast::{
    ArithmeticExpr, ArithmeticTarget, BinaryOperator, UnaryAssignmentOperator, UnaryOperator,
};

use super::variables::{UNKNOWN, is_known};
use super::{Shell, syntax};

impl Shell {
    pub(super) fn arithmetic(&mut self, written: &str) -> Result<Option<i64>> {
        let text = self.text(written)?;
        self.number_in(&text)
    }

    pub(super) fn arithmetic_text(&mut self, written: &str) -> Result<String> {
        Ok(text_of(self.arithmetic(written)?))
    }

    /// Text that is already expanded.
    pub(super) fn number_in(&mut self, text: &str) -> Result<Option<i64>> {
        let text = text.trim();
        if text.is_empty() {
            return Ok(Some(0));
        }
        // A leading zero means octal.
        if !text.starts_with('0')
            && let Ok(number) = text.parse()
        {
            return Ok(Some(number));
        }
        self.spend(text.len())?;
        // The rest is still evaluated, for what it assigns.
        match syntax::arithmetic(&text.replace(UNKNOWN, "__unknown")) {
            Some(expression) => self.evaluate(&expression),
            None => Ok(None),
        }
    }

    fn evaluate(&mut self, expression: &ArithmeticExpr) -> Result<Option<i64>> {
        self.nested(|shell| shell.value_of(expression))
    }

    fn value_of(&mut self, expression: &ArithmeticExpr) -> Result<Option<i64>> {
        Ok(match expression {
            ArithmeticExpr::Literal(number) => Some(*number),
            ArithmeticExpr::Reference(target) => {
                let (name, key) = self.place(target)?;
                self.load(name, &key)?
            }
            ArithmeticExpr::UnaryOp(operator, operand) => {
                self.evaluate(operand)?.and_then(|number| unary(operator, number))
            }
            ArithmeticExpr::BinaryOp(operator, left, right) => {
                match (operator, self.evaluate(left)?) {
                    (BinaryOperator::LogicalAnd, Some(0)) => Some(0),
                    (BinaryOperator::LogicalOr, Some(left)) if left != 0 => Some(1),
                    (_, left) => binary(operator, left, self.evaluate(right)?),
                }
            }
            ArithmeticExpr::Conditional(condition, if_true, if_false) => {
                match self.evaluate(condition)? {
                    Some(0) => self.evaluate(if_false)?,
                    Some(_) => self.evaluate(if_true)?,
                    None => None,
                }
            }
            ArithmeticExpr::Assignment(target, value) => {
                let value = self.evaluate(value)?;
                let (name, key) = self.place(target)?;
                self.store(name, key, value)
            }
            ArithmeticExpr::BinaryAssignment(operator, target, operand) => {
                let (name, key) = self.place(target)?;
                let value = binary(operator, self.load(name, &key)?, self.evaluate(operand)?);
                self.store(name, key, value)
            }
            ArithmeticExpr::UnaryAssignment(operator, target) => self.step(operator, target)?,
        })
    }

    fn step(
        &mut self,
        operator: &UnaryAssignmentOperator,
        target: &ArithmeticTarget,
    ) -> Result<Option<i64>> {
        use UnaryAssignmentOperator::{PostfixIncrement, PrefixDecrement, PrefixIncrement};
        let (name, key) = self.place(target)?;
        let before = self.load(name, &key)?;
        let change = if matches!(operator, PrefixIncrement | PostfixIncrement) { 1 } else { -1 };
        let after = self.store(name, key, before.and_then(|number| number.checked_add(change)));
        Ok(if matches!(operator, PrefixIncrement | PrefixDecrement) { after } else { before })
    }

    /// The variable's name and the item's key.
    fn place<'a>(&mut self, target: &'a ArithmeticTarget) -> Result<(&'a str, String)> {
        Ok(match target {
            ArithmeticTarget::Variable(name) => (name, "0".to_owned()),
            ArithmeticTarget::ArrayElement(name, index) => {
                (name, self.key(name, &index.to_string())?)
            }
        })
    }

    /// A variable's text is itself arithmetic.
    fn load(&mut self, name: &str, key: &str) -> Result<Option<i64>> {
        let text = self.variables.get(name).map(|variable| variable.item(key).to_owned());
        match text.filter(|text| is_known(text) && text != name) {
            Some(text) => self.number_in(&text),
            None => Ok(None),
        }
    }

    fn store(&mut self, name: &str, key: String, value: Option<i64>) -> Option<i64> {
        if key == "0" {
            self.variables.set(name, text_of(value));
        } else {
            self.variables.entry(name).set(key, text_of(value));
        }
        value
    }
}

pub fn text_of(number: Option<i64>) -> String {
    number.map_or_else(|| UNKNOWN.to_owned(), |number| number.to_string())
}

fn unary(operator: &UnaryOperator, number: i64) -> Option<i64> {
    match operator {
        UnaryOperator::UnaryPlus => Some(number),
        UnaryOperator::UnaryMinus => number.checked_neg(),
        UnaryOperator::BitwiseNot => Some(!number),
        UnaryOperator::LogicalNot => Some(i64::from(number == 0)),
    }
}

fn binary(operator: &BinaryOperator, left: Option<i64>, right: Option<i64>) -> Option<i64> {
    let left = left?;
    let right = right?;
    let holds = |truth: bool| Some(i64::from(truth));
    match operator {
        BinaryOperator::Add => left.checked_add(right),
        BinaryOperator::Subtract => left.checked_sub(right),
        BinaryOperator::Multiply => left.checked_mul(right),
        BinaryOperator::Divide => left.checked_div(right),
        BinaryOperator::Modulo => left.checked_rem(right),
        BinaryOperator::Power => left.checked_pow(right.try_into().ok()?),
        BinaryOperator::ShiftLeft => left.checked_shl(right.try_into().ok()?),
        BinaryOperator::ShiftRight => left.checked_shr(right.try_into().ok()?),
        BinaryOperator::BitwiseAnd => Some(left & right),
        BinaryOperator::BitwiseOr => Some(left | right),
        BinaryOperator::BitwiseXor => Some(left ^ right),
        BinaryOperator::Comma => Some(right),
        BinaryOperator::LessThan => holds(left < right),
        BinaryOperator::LessThanOrEqualTo => holds(left <= right),
        BinaryOperator::GreaterThan => holds(left > right),
        BinaryOperator::GreaterThanOrEqualTo => holds(left >= right),
        BinaryOperator::Equals => holds(left == right),
        BinaryOperator::NotEquals => holds(left != right),
        BinaryOperator::LogicalAnd => holds(left != 0 && right != 0),
        BinaryOperator::LogicalOr => holds(left != 0 || right != 0),
    }
}
