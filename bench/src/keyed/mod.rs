pub fn run(_table: &mut bench::Table) {}
