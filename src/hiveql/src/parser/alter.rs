//! ALTER.

use common::{Error, Field, Result};

use super::Parser;
use crate::ast::*;

impl Parser<'_> {
    pub(super) fn alter(&mut self) -> Result<Statement> {
        if self.eat_any(&["database", "schema"]) {
            return Ok(Statement::AlterDatabase { name: self.name()?, action: self.alter_database()? });
        }
        let view = self.choose(&[("table", false), ("view", true)]);
        let view = view.ok_or_else(|| self.expected("TABLE, VIEW or DATABASE"))?;
        let name = self.table_name()?;
        let mut partition = self.partition_spec()?;
        let action = if view && self.eat("as") {
            AlterAction::SetQuery(self.written(Self::query)?)
        } else {
            self.alter_action()?
        };
        if matches!(action, AlterAction::Touch | AlterAction::Archive | AlterAction::Unarchive) && partition.is_empty()
        {
            partition = self.partition_spec()?;
        }
        Ok(Statement::AlterTable(AlterTable { name, view, partition, action }.into()))
    }

    fn alter_database(&mut self) -> Result<AlterDatabase> {
        self.expect("set")?;
        if self.eat("dbproperties") {
            self.properties().map(AlterDatabase::SetProperties)
        } else if self.eat("owner") {
            self.owner().map(AlterDatabase::SetOwner)
        } else if self.eat("managedlocation") {
            self.string().map(AlterDatabase::SetManagedLocation)
        } else {
            self.expect("location")?;
            self.string().map(AlterDatabase::SetLocation)
        }
    }

    fn owner(&mut self) -> Result<String> {
        if self.sees_any(&["role", "group"]) {
            return Err(Error::unsupported("roles and groups as owners"));
        }
        self.expect("user")?;
        self.cased_name()
    }

    fn alter_action(&mut self) -> Result<AlterAction> {
        let plain = self.choose(&[
            ("not clustered", AlterAction::SetBucketing(None)),
            ("not sorted", AlterAction::NotSorted),
            ("not skewed", AlterAction::SetSkew(None)),
            ("not stored as directories", AlterAction::NotStoredAsDirectories),
            ("recover partitions", AlterAction::RecoverPartitions),
            ("concatenate", AlterAction::Concatenate),
            ("touch", AlterAction::Touch),
            ("archive", AlterAction::Archive),
            ("unarchive", AlterAction::Unarchive),
        ]);
        if let Some(action) = plain {
            return Ok(action);
        }
        type Rule<'a> = fn(&mut Parser<'a>) -> Result<AlterAction>;
        let rules: &[(&str, Rule)] = &[
            ("rename to", Self::rename),
            ("set", Self::alter_set),
            ("unset", Self::alter_unset),
            ("add", Self::alter_add),
            ("drop", Self::alter_drop),
            ("change", Self::change_column),
            ("update statistics", Self::update_statistics),
            ("exchange", Self::exchange_partition),
            ("update columns", |p| Ok(AlterAction::UpdateColumns { cascade: p.cascade() })),
            ("replace columns", |p| Ok(AlterAction::ReplaceColumns { columns: p.columns()?, cascade: p.cascade() })),
            ("partition column", |p| p.in_parentheses(Self::column).map(AlterAction::ChangePartitionColumn)),
            ("clustered by", |p| Ok(AlterAction::SetBucketing(Some(p.bucketing()?)))),
            ("into", |p| p.bucket_count().map(AlterAction::SetBucketCount)),
            ("skewed by", |p| Ok(AlterAction::SetSkew(Some(p.skew()?)))),
            ("compact", |_| Err(Error::unsupported("compaction of transactional (ACID) tables"))),
        ];
        self.choose(rules).ok_or_else(|| self.expected("a change, such as ADD, DROP, RENAME TO or SET"))?(self)
    }

    pub(super) fn cascade(&mut self) -> bool {
        self.choose(&[("cascade", true), ("restrict", false)]).unwrap_or(false)
    }

    fn columns(&mut self) -> Result<Vec<Field>> {
        self.list_in_parentheses(Self::column)
    }

    fn rename(&mut self) -> Result<AlterAction> {
        if self.sees("partition (") {
            self.required_partition_spec().map(AlterAction::RenamePartition)
        } else {
            self.table_name().map(AlterAction::Rename)
        }
    }

    fn alter_set(&mut self) -> Result<AlterAction> {
        if self.eat("tblproperties") {
            self.properties().map(AlterAction::SetProperties)
        } else if self.eat("serdeproperties") {
            self.properties().map(AlterAction::SetSerdeProperties)
        } else if self.eat("serde") {
            Ok(AlterAction::SetSerde {
                class: self.string()?,
                properties: self.properties_after("with serdeproperties")?,
            })
        } else if self.eat("fileformat") {
            self.file_format().map(AlterAction::SetFileFormat)
        } else if self.eat("location") {
            self.string().map(AlterAction::SetLocation)
        } else if self.eat("owner") {
            self.owner().map(AlterAction::SetOwner)
        } else if self.eat("skewed location") {
            let location = |p: &mut Self| {
                let values = p.skewed_values()?;
                p.expect("=")?;
                Ok((values, p.string()?))
            };
            self.list_in_parentheses(location).map(AlterAction::SetSkewedLocations)
        } else {
            Err(self.expected("TBLPROPERTIES, SERDE, SERDEPROPERTIES, FILEFORMAT, LOCATION or OWNER"))
        }
    }

    fn alter_unset(&mut self) -> Result<AlterAction> {
        if self.eat("serdeproperties") {
            return Ok(AlterAction::UnsetSerdeProperties(self.properties()?.into_keys().collect()));
        }
        self.expect("tblproperties")?;
        let if_exists = self.eat("if exists");
        Ok(AlterAction::UnsetProperties { names: self.properties()?.into_keys().collect(), if_exists })
    }

    fn alter_add(&mut self) -> Result<AlterAction> {
        if self.eat("columns") {
            return Ok(AlterAction::AddColumns { columns: self.columns()?, cascade: self.cascade() });
        }
        if self.sees("constraint") {
            return self.table_constraint().map(AlterAction::AddConstraint);
        }
        let if_not_exists = self.eat("if not exists");
        let mut partitions = Vec::new();
        while partitions.is_empty() || self.sees("partition") || self.eat(",") {
            partitions.push((self.required_partition_spec()?, self.after("location", Self::string)?));
        }
        Ok(AlterAction::AddPartitions { partitions, if_not_exists })
    }

    fn alter_drop(&mut self) -> Result<AlterAction> {
        if self.eat("constraint") {
            return self.name().map(AlterAction::DropConstraint);
        }
        if self.eat("column") {
            return Ok(AlterAction::DropColumn {
                if_exists: self.eat("if exists"),
                name: self.name()?,
                cascade: self.cascade(),
            });
        }
        let if_exists = self.eat("if exists");
        let partitions = self.list(|p| {
            p.expect("partition")?;
            p.list_in_parentheses(Self::partition_comparison)
        })?;
        Ok(AlterAction::DropPartitions { partitions, if_exists, purge: self.eat("purge") })
    }

    fn partition_comparison(&mut self) -> Result<PartitionComparison> {
        let column = self.ident()?;
        let operator = match self.choose(&[("==", "="), ("!=", "<>")]) {
            Some(usual) => usual.to_owned(),
            None if self.sees_any(&["=", "<>", "<", "<=", ">", ">=", "like"]) => self.advance(),
            None => return Err(self.expected("a comparison")),
        };
        Ok(PartitionComparison { column, operator, value: self.operand()? })
    }

    fn change_column(&mut self) -> Result<AlterAction> {
        self.eat("column");
        let old_name = self.name()?;
        let mut constraints = Vec::new();
        let Field { name, ty, comment } = self.constrained_column(&mut constraints)?;
        let place = if self.eat("first") {
            Some(ColumnPlace::First)
        } else {
            self.after("after", Self::name)?.map(ColumnPlace::After)
        };
        let cascade = self.cascade();
        Ok(AlterAction::ChangeColumn(ChangeColumn { old_name, name, ty, comment, constraints, place, cascade }))
    }

    fn update_statistics(&mut self) -> Result<AlterAction> {
        let column = if self.eat_any(&["for column", "for"]) { Some(self.name()?) } else { None };
        self.expect("set")?;
        Ok(AlterAction::UpdateStatistics { column, values: self.properties()? })
    }

    fn exchange_partition(&mut self) -> Result<AlterAction> {
        let partition = self.required_partition_spec()?;
        self.expect("with table")?;
        Ok(AlterAction::ExchangePartition { partition, source: self.table_name()? })
    }
}
