"""Our own tables, beside the queue's in the same database, and how they are brought up to date."""

import sqlalchemy as sa

from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status

# The schema's version is the number of these that have run. Add to the end, and never edit one.
MIGRATIONS = (
    (
        """CREATE TABLE gatekeeper_runs (
            id TEXT PRIMARY KEY, request TEXT NOT NULL, state TEXT NOT NULL, progress TEXT NOT NULL,
            starts INTEGER NOT NULL, worker TEXT, word TEXT, verdict TEXT,
            created DOUBLE PRECISION NOT NULL, started DOUBLE PRECISION, finished DOUBLE PRECISION
        )""",
        "CREATE INDEX gatekeeper_runs_by_age ON gatekeeper_runs (created)",
        "CREATE INDEX gatekeeper_runs_by_state ON gatekeeper_runs (state)",
        "CREATE TABLE gatekeeper_workers (id TEXT PRIMARY KEY, beat BIGINT NOT NULL)",
    ),
)
_MIGRATION_LOCK = 0x6761746B


def connect(url: str) -> sa.Engine:
    try:
        if url.startswith("sqlite"):
            engine = sa.create_engine(url, connect_args={"timeout": 30}, hide_parameters=True)
        else:
            address = sa.make_url(url).set(drivername="postgresql+psycopg")
            engine = sa.create_engine(
                address, pool_pre_ping=True, connect_args={"connect_timeout": 10}, hide_parameters=True
            )
        migrate(engine)
    except (sa.exc.DBAPIError, sa.exc.ArgumentError, ValueError) as error:
        why = (
            str(error.orig).partition("\n")[0]
            if isinstance(error, sa.exc.DBAPIError)
            else "its URL can't be read"
        )
        message = f"the database can't be used: {why}\nStart it, or fix GATEKEEPER_DATABASE_URL."
        raise GatekeeperError(Status.USAGE, Reason.NO_DATABASE, message) from None
    return engine


def migrate(engine: sa.Engine, migrations: tuple[tuple[str, ...], ...] = MIGRATIONS) -> None:
    """All in one transaction, under a lock: workers start side by side."""
    with engine.begin() as connection:
        run = connection.exec_driver_sql
        if engine.dialect.name == "sqlite":
            run("PRAGMA journal_mode=WAL")
            run("BEGIN IMMEDIATE")
        else:
            run(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
        run("CREATE TABLE IF NOT EXISTS gatekeeper_schema (version INTEGER PRIMARY KEY)")
        version = run("SELECT max(version) FROM gatekeeper_schema").scalar() or 0
        if version > len(migrations):
            message = f"the database is of schema {version}, and this Gatekeeper knows {len(migrations)}. Upgrade it."
            raise GatekeeperError(Status.USAGE, Reason.NEWER_DATABASE, message)
        for number, statements in enumerate(migrations[version:], version + 1):
            for statement in statements:
                run(statement)
            run(f"INSERT INTO gatekeeper_schema VALUES ({number})")
