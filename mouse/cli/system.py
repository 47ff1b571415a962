"""Commands about the machine that Mouse runs on."""

import os

import click

from mouse.cli.common import project_root
from mouse.daemon.client import Client


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print the checks as JSON.")
def doctor(as_json: bool) -> int:
    """Say what was detected, what is wrong, and how to fix it."""
    from mouse.doctor import checkup

    root = project_root()
    checks = checkup.examine(root, os.environ)
    click.echo((checkup.as_json if as_json else checkup.as_text)(root, checks))
    return int(checkup.has_errors(checks))


@click.group()
def service() -> None:
    """Keep the daemon running, as a systemd user unit."""


@service.command()
def install() -> None:
    """Write this project's unit, with this shell's variables but no secrets, and start it."""
    from mouse.project.secrets import holds_secret
    from mouse.project.settings import load_settings
    from mouse.service.installation import Service, reload_manager
    from mouse.service.unit import lasting_variables

    root = project_root()
    load_settings(root, os.environ)  # an error is easier to see here than in the journal
    unit, variables = Service(root), lasting_variables(os.environ)
    secrets = [name for name, value in variables.items() if holds_secret(name, value)]
    has_changed = unit.write({name: variables[name] for name in variables if name not in secrets})
    click.echo(f"{'Installed' if has_changed else 'Already installed:'} {unit.unit_file}")
    click.echo(f"Its environment is in {unit.environment_file}, which only you can read.")
    if secrets:
        click.echo(
            f"Left out as secrets: {', '.join(secrets)}. Put those that tests need in .env.test,"
            f" or give the unit an EnvironmentFile with `systemctl --user edit {unit.name}`."
        )
    if absence := reload_manager():
        click.echo(
            f"mouse: not started, since no systemd user manager answers ({absence});"
            " it starts when one does, and `mouse start` needs none",
            err=True,
        )
        return
    client = Client(root)
    with client.restarting():
        if not unit.is_active and client.stop():
            click.echo("Stopped the daemon that was running outside systemd.")
        unit.start(afresh=has_changed)
    click.echo(f"Mouse is watching {root}. Its log: journalctl --user -u {unit.name}")


@service.command()
def uninstall() -> None:
    """Stop this project's unit, and remove it."""
    from mouse.service.installation import Service, reload_manager

    unit = Service(project_root())
    has_manager = os.path.exists(unit.unit_file) and reload_manager() is None
    if has_manager:
        unit.stop()
        unit.forget_failures()
    click.echo(f"Removed {unit.name}." if unit.remove() else "No service is installed.")
    if has_manager:
        reload_manager()


COMMANDS = (doctor, service)
