//! The failure mode worksheet of a system of 50 services, with its mitigations, on two cores.

use std::process::Command;

use anyhow::Result;
use xshell::Shell;

use super::{measure, verdict};

const SERVICES: usize = 50;
const DATABASES: usize = 5;
const ROUNDS: usize = 3;

/// A gateway with three endpoints, above a tree in which each service calls three more in parallel. Every service has
/// an instance in each of two zones, and every fourth leaf writes to a database.
fn system() -> String {
    let mut text = "format = 1\nkind = 'recovery'\nzone = [{ name = 'a' }, { name = 'b' }]\n".to_owned();
    let service =
        |number| format!("[[service]]\nname = 's{number}'\nworkers = 20\ninstances = 2\nzones = ['a', 'b']\n");
    text += &service(0);
    for entry in 1..=3 {
        text += &format!("[[service.endpoint]]\nname = 'e{entry}'\ncall = [{{ to = 's{entry}', timeout = '2 s' }}]\n");
    }
    for number in 1..SERVICES {
        let children = (3 * number + 1..SERVICES).take(3);
        let mut calls: Vec<_> =
            children.map(|child| format!("{{ to = 's{child}', group = 'all', timeout = '1 s' }}")).collect();
        if calls.is_empty() && number % 4 == 0 {
            calls.push(format!("{{ to = 'db{}', op = 'write', timeout = '500 ms' }}", number % DATABASES));
        }
        text +=
            &format!("{}work = {{ p50 = '10 ms', p99 = '50 ms' }}\ncall = [{}]\n", service(number), calls.join(", "));
    }
    for number in 0..DATABASES {
        text += &format!(
            "[[database]]\nname = 'db{number}'\nzones = ['a', 'b']\nreplica_lag = '1 s'\nwork.exponential = '5 ms'\n"
        );
    }
    for entry in 1..=3 {
        text += &format!(
            "[[client]]\nname = 'c{entry}'\nrate = '20/s'\ncall = [{{ to = 's0', endpoint = 'e{entry}', timeout = '3 s' }}]\n"
        );
    }
    text
}

pub fn run(shell: &Shell) -> Result<()> {
    let folder = shell.create_temp_dir()?;
    let [scenario, output] = ["system.toml", "worksheet.json"].map(|name| folder.path().join(name));
    shell.write_file(&scenario, system())?;
    let mut command = Command::new(xtask::drillboard("release"));
    command.arg("fma").arg(&scenario).args(["--json", "--threads", "2"]);
    let mut best = f64::INFINITY;
    for _ in 0..ROUNDS {
        best = best.min(measure(&mut command, &output, 0)?.0);
    }
    let worksheet: serde_json::Value = shell.read_file(&output)?.parse()?;
    let [failures, mitigations] = ["rows", "mitigations"].map(|key| worksheet[key].as_array().map_or(0, Vec::len));
    println!("Worksheet: {SERVICES} services, {failures} failures and {mitigations} mitigations, best of {ROUNDS}");
    println!("  {best:.1} s on two threads; target 10 s: {}", verdict(best <= 10.0));
    Ok(())
}
