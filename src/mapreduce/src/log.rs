//! The lines that Hive's MapReduce engine logs about its jobs. Tools parse them, so the wording is Hive's; every
//! figure is measured.

use std::fmt;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use jiff::Timestamp;
use plan::StageMetrics;
use tracing::info;

use crate::context::JobContext;
use crate::reduce::{Basis, Reducers};

/// What the log says of one statement.
pub struct JobLog {
    pub query_id: String,
    pub tracking_url: Option<String>,
    pub total_jobs: usize,
    /// Job ids are this prefix and a number that counts the engine's jobs.
    pub id_prefix: String,
    pub job_numbers: std::sync::Arc<AtomicU32>,
    pub launched: AtomicU32,
}

/// What the log says of one stage.
pub struct StageLog {
    stage: u32,
    job_id: String,
    last_progress: Option<(u32, u32)>,
}

impl JobLog {
    pub fn begin(&self) {
        if self.total_jobs > 0 {
            info!("Query ID = {}", self.query_id);
            info!("Total jobs = {}", self.total_jobs);
        }
    }

    pub fn launch(
        &self,
        stage: u32,
        parallel: bool,
        local: bool,
        mappers: usize,
        reducers: Option<Reducers>,
    ) -> StageLog {
        info!("Launching Job {} out of {}", self.launched.fetch_add(1, Ordering::Relaxed) + 1, self.total_jobs);
        info!("Starting task [Stage-{stage}:MAPRED] in {}", if parallel { "parallel" } else { "serial mode" });
        log_reducers(reducers);
        if local {
            info!("Selecting local mode for task: Stage-{stage}");
        }
        let job_id = format!("{}_{:04}", self.id_prefix, self.job_numbers.fetch_add(1, Ordering::Relaxed) + 1);
        info!("number of splits:{mappers}");
        if let Some(url) = &self.tracking_url {
            info!("Running job {job_id}, Tracking URL = {url}");
        }
        info!("Kill Command = KILL QUERY '{}'", self.query_id);
        let reducers = reducers.map_or(0, |reducers| reducers.count);
        info!("Hadoop job information for Stage-{stage}: number of mappers: {mappers}; number of reducers: {reducers}");
        StageLog { stage, job_id, last_progress: None }
    }

    pub fn summarize(&self, job: &JobContext) {
        job.bad_values.report().iter().for_each(|line| tracing::warn!("{line}"));
        if self.total_jobs == 0 {
            return;
        }
        info!("MapReduce Jobs Launched: ");
        let mut cpu = Duration::ZERO;
        for stage in job.graph.stages.iter().filter(|stage| !stage.fetch) {
            let metrics = job.counters.stage(stage.id);
            let reducers = stage.reduce.as_ref().map(|_| format!("Reduce: {}   ", metrics.reducers.total));
            info!(
                "Stage-Stage-{}: Map: {}  {}Cumulative CPU: {:.2} sec   HDFS Read: {} HDFS Write: {} SUCCESS",
                stage.id,
                metrics.mappers.total,
                reducers.unwrap_or_default(),
                metrics.cpu.as_secs_f64(),
                metrics.bytes_read,
                metrics.bytes_written,
            );
            cpu += metrics.cpu;
        }
        info!("Total MapReduce CPU Time Spent: {}", Spelled(cpu));
    }
}

fn log_reducers(reducers: Option<Reducers>) {
    let Some(Reducers { count, basis, .. }) = reducers else {
        return info!("Number of reduce tasks is set to 0 since there's no reduce operator");
    };
    match basis {
        Basis::Plan => return info!("Number of reduce tasks determined at compile time: {count}"),
        Basis::Setting => info!("Number of reduce tasks not specified. Defaulting to jobconf value of: {count}"),
        _ => info!("Number of reduce tasks not specified. Estimated from input data size: {count}"),
    }
    info!("In order to change the average load for a reducer (in bytes):");
    info!("  set hive.exec.reducers.bytes.per.reducer=<number>");
    info!("In order to limit the maximum number of reducers:");
    info!("  set hive.exec.reducers.max=<number>");
    info!("In order to set a constant number of reducers:");
    info!("  set mapreduce.job.reduces=<number>");
}

impl StageLog {
    /// Logs nothing if nothing has changed.
    pub fn progress(&mut self, metrics: &StageMetrics, job: &JobContext) {
        let percent = |share: f64| (share * 100.0).min(100.0) as u32;
        let (map, reduce) = (percent(metrics.mappers.progress), percent(metrics.reducers.progress));
        if self.last_progress.replace((map, reduce)) != Some((map, reduce)) {
            let now = job.env.zone.to_datetime(Timestamp::now()).strftime("%F %T,%3f");
            let cpu =
                (!metrics.cpu.is_zero()).then(|| format!(", Cumulative CPU {:.2} sec", metrics.cpu.as_secs_f64()));
            info!("{now} Stage-{} map = {map}%,  reduce = {reduce}%{}", self.stage, cpu.unwrap_or_default());
        }
    }

    pub fn end(&self, metrics: &StageMetrics) {
        info!("MapReduce Total cumulative CPU time: {}", Spelled(metrics.cpu));
        info!("Ended Job = {}{}", self.job_id, if metrics.finished { "" } else { " with errors" });
    }
}

/// As in `1 minutes 15 seconds 270 msec`.
struct Spelled(Duration);

impl fmt::Display for Spelled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seconds = self.0.as_secs();
        if seconds >= 60 {
            write!(f, "{} minutes ", seconds / 60)?;
        }
        if seconds > 0 {
            write!(f, "{} seconds ", seconds % 60)?;
        }
        write!(f, "{} msec", self.0.subsec_millis())
    }
}
