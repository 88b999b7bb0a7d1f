//! The number of requests or messages that one pod works on at once, from the settings of well-known servers.

use super::workload::Workload;

const THREAD_VARIABLES: [&str; 5] = [
    "SERVER_TOMCAT_THREADS_MAX",
    "SERVER_TOMCAT_MAX_THREADS",
    "SERVER_JETTY_THREADS_MAX",
    "PHP_FPM_PM_MAX_CHILDREN",
    "PM_MAX_CHILDREN",
];
const THREAD_FLAGS: [&str; 4] = [
    "--server.tomcat.threads.max",
    "-Dserver.tomcat.threads.max",
    "--server.tomcat.max-threads",
    "-Dserver.tomcat.max-threads",
];
const CONSUMER_VARIABLES: [&str; 4] = [
    "SPRING_KAFKA_LISTENER_CONCURRENCY",
    "SPRING_RABBITMQ_LISTENER_SIMPLE_CONCURRENCY",
    "CELERY_WORKER_CONCURRENCY",
    "SIDEKIQ_CONCURRENCY",
];

struct Command<'a> {
    workload: &'a Workload<'a>,
    words: Vec<&'a str>,
}

impl<'a> Command<'a> {
    /// Options in variables come first, so that those of the command line override them.
    fn of(workload: &'a Workload<'a>) -> Self {
        let options =
            ["GUNICORN_CMD_ARGS", "JAVA_TOOL_OPTIONS", "JAVA_OPTS"].into_iter().filter_map(|name| workload.env(name));
        Self { workload, words: options.flat_map(str::split_whitespace).chain(workload.words()).collect() }
    }

    /// The words after the program's name, or all of them if a variable names it. A shell's own `-c` comes before.
    fn running(&self, program: &str) -> Option<Self> {
        let at = self.words.iter().position(|word| word.rsplit('/').next() == Some(program));
        let variable = self.workload.env(&format!("{}_CMD_ARGS", program.to_ascii_uppercase()));
        let own = &self.words[at.map(|at| at + 1).or(variable.map(|_| self.words.len()))?..];
        let words = variable.into_iter().flat_map(str::split_whitespace).chain(own.iter().copied());
        Some(Self { workload: self.workload, words: words.collect() })
    }

    /// The last value of an option, written as `--workers 4`, `--workers=4` or `-w4`.
    fn option(&self, names: &[&str]) -> Option<&'a str> {
        let value = |(at, word): (usize, &&'a str)| {
            names.iter().find_map(|name| match word.strip_prefix(name)? {
                "" => self.words.get(at + 1).copied(),
                rest => rest.strip_prefix('=').or((name.len() == 2).then_some(rest)),
            })
        };
        self.words.iter().enumerate().rev().find_map(value)
    }

    /// From an option or else a variable, or `default` if neither is there. A value that is no number gives nothing.
    fn number(&self, options: &[&str], variables: &[&str], default: Option<u64>) -> Option<u64> {
        let text = self.option(options).or_else(|| variables.iter().find_map(|name| self.workload.env(name)));
        text.map_or(default, |text| self.workload.expand(text)?.trim().parse().ok())
    }

    fn gunicorn(&self) -> Option<u64> {
        // A file of settings may change any default.
        let default = |value| self.option(&["-c", "--config"]).is_none().then_some(value);
        let each = match self.option(&["-k", "--worker-class"]) {
            Some("gevent" | "eventlet") => self.number(&["--worker-connections"], &[], default(1000))?,
            _ => self.number(&["--threads"], &[], default(1))?,
        };
        self.number(&["-w", "--workers"], &["WEB_CONCURRENCY"], default(1))?.checked_mul(each)
    }

    fn uwsgi(&self) -> Option<u64> {
        let processes =
            self.number(&["-p", "--processes", "--workers"], &["UWSGI_PROCESSES", "UWSGI_WORKERS"], None)?;
        processes.checked_mul(self.number(&["--threads"], &["UWSGI_THREADS"], Some(1))?)
    }

    /// The variables that Puma and the usual images of Python servers read.
    fn by_variables(&self) -> Option<u64> {
        let processes =
            |default| self.number(&[], &["WEB_CONCURRENCY", "GUNICORN_WORKERS", "UVICORN_WORKERS"], default);
        match self.number(&[], &["RAILS_MAX_THREADS", "PUMA_MAX_THREADS", "GUNICORN_THREADS"], None) {
            Some(threads) => processes(Some(1))?.max(1).checked_mul(threads),
            None => processes(None),
        }
    }
}

pub(super) fn of_service(workload: &Workload) -> Option<u64> {
    let command = Command::of(workload);
    if let Some(gunicorn) = command.running("gunicorn") {
        return gunicorn.gunicorn();
    }
    let of_uvicorn = || command.running("uvicorn")?.number(&["--workers"], &[], None);
    let of_uwsgi = || command.running("uwsgi")?.uwsgi();
    command
        .number(&THREAD_FLAGS, &THREAD_VARIABLES, None)
        .or_else(of_uvicorn)
        .or_else(of_uwsgi)
        .or_else(|| command.by_variables())
}

pub(super) fn of_consumer(workload: &Workload) -> Option<u64> {
    let command = Command::of(workload);
    let program = command.running("celery").or_else(|| command.running("sidekiq"));
    let of_option = program.and_then(|program| program.number(&["-c", "--concurrency"], &[], None));
    of_option.or_else(|| command.number(&[], &CONSUMER_VARIABLES, None))
}
