-- Single facts as JSON: the workflow, a pause and its reason, core-hours spent, the last review.
CREATE TABLE fact (
  name TEXT PRIMARY KEY,
  value TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE candidate (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL UNIQUE,
  listed INTEGER NOT NULL,            -- by the workflow; otherwise it was imported
  stale INTEGER NOT NULL DEFAULT 1,   -- its recipe must be run again
  state TEXT NOT NULL DEFAULT 'open'
    CHECK (state IN ('open', 'held', 'rejected', 'finished', 'failed', 'withdrawn')),
  stage TEXT NOT NULL DEFAULT '',
  cause TEXT NOT NULL DEFAULT '',     -- of a failure
  culprit INTEGER,                    -- the task whose result led to the failure
  runs_to_come INTEGER NOT NULL DEFAULT 0,
  seconds_to_come REAL NOT NULL DEFAULT 0,
  merit REAL NOT NULL DEFAULT 0,      -- ranks the finished; 0 is unranked
  reason TEXT NOT NULL DEFAULT '',
  given TEXT NOT NULL DEFAULT '{}',
  row TEXT NOT NULL DEFAULT '{}'
) STRICT;
CREATE INDEX candidate_stale ON candidate (id) WHERE stale;
CREATE INDEX candidate_merit ON candidate (merit DESC) WHERE merit > 0 AND state = 'finished';
CREATE INDEX candidate_state ON candidate (state, stage, listed, cause, runs_to_come, seconds_to_come);

CREATE TABLE task (
  id INTEGER PRIMARY KEY,
  key TEXT NOT NULL UNIQUE,           -- a digest of kind and input
  kind TEXT NOT NULL,
  label TEXT NOT NULL,
  owner INTEGER NOT NULL,             -- the candidate that asked first; 0 is the review
  state TEXT NOT NULL DEFAULT 'pending'
    CHECK (state IN ('pending', 'assigned', 'done', 'failed', 'unwanted')),
  nature INTEGER NOT NULL,
  core_seconds REAL NOT NULL,
  atoms INTEGER NOT NULL,
  seats INTEGER NOT NULL,
  strikes INTEGER NOT NULL DEFAULT 0, -- rises with each attempt that ends badly
  memory_doublings INTEGER NOT NULL DEFAULT 0,
  cause TEXT NOT NULL DEFAULT '',
  message TEXT NOT NULL DEFAULT '',
  input TEXT NOT NULL
) STRICT;
CREATE INDEX task_state ON task (state, owner, id);

CREATE TABLE result (
  task INTEGER PRIMARY KEY REFERENCES task,
  value TEXT NOT NULL,
  frames TEXT NOT NULL                -- extended XYZ
) STRICT;

-- What each candidate's recipe asked for when it last ran.
CREATE TABLE need (
  candidate INTEGER NOT NULL,
  task INTEGER NOT NULL REFERENCES task,
  PRIMARY KEY (candidate, task)
) STRICT, WITHOUT ROWID;
CREATE INDEX need_task ON need (task);

CREATE TABLE batch (
  token TEXT PRIMARY KEY,
  executor_id TEXT NOT NULL DEFAULT '',
  size INTEGER NOT NULL,
  cores INTEGER NOT NULL,
  memory_mb INTEGER NOT NULL,
  minutes INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE job (
  id INTEGER PRIMARY KEY,
  batch TEXT NOT NULL REFERENCES batch,
  place INTEGER NOT NULL,             -- in the batch
  open INTEGER NOT NULL DEFAULT 1,
  seated INTEGER NOT NULL,            -- it holds a licence seat
  expected_s REAL NOT NULL,
  released_at REAL NOT NULL DEFAULT 0,
  let_go INTEGER NOT NULL DEFAULT 0,  -- seen released for good; a hold is then somebody else's
  cancelled INTEGER NOT NULL DEFAULT 0,
  silent_since REAL NOT NULL DEFAULT 0, -- gone from the queue, with no end in its journal
  status TEXT NOT NULL DEFAULT '',    -- waiting or running; at the end, how it went
  detail TEXT NOT NULL DEFAULT '',
  core_seconds REAL NOT NULL DEFAULT 0,
  UNIQUE (batch, place)
) STRICT;
CREATE INDEX job_open ON job (id) WHERE open;

-- A task's place in a job. The row is removed if the job never starts the task.
CREATE TABLE attempt (
  task INTEGER NOT NULL REFERENCES task,
  number INTEGER NOT NULL,
  job INTEGER NOT NULL REFERENCES job,
  folder TEXT NOT NULL,
  outcome TEXT NOT NULL DEFAULT '',   -- 'done' or a cause; empty while the job is open
  cut_short INTEGER NOT NULL DEFAULT 0,
  seconds REAL,
  PRIMARY KEY (task, number)
) STRICT, WITHOUT ROWID;
CREATE INDEX attempt_job ON attempt (job);

-- Estimated and measured cost of the finished tasks of each kind.
CREATE TABLE pace (
  kind TEXT PRIMARY KEY,
  outside INTEGER NOT NULL,
  tasks INTEGER NOT NULL,
  estimated REAL NOT NULL,
  measured REAL NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE history (
  id INTEGER PRIMARY KEY,
  at REAL NOT NULL,                   -- seconds since 1970
  candidate INTEGER NOT NULL,         -- 0 is the campaign
  event TEXT NOT NULL
) STRICT;
CREATE INDEX history_candidate ON history (candidate);
