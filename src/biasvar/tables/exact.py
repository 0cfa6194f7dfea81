from biasvar.tables.verdicts import without_residue as without_residue
