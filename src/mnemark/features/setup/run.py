"""One run of `mnemark setup`: which hosts it wires, and what the user is told afterwards."""

from collections.abc import Sequence

from mnemark.features.importers import claude_code_auto_memory
from mnemark.features.importers.service import discover
from mnemark.features.setup.installer import Installer
from mnemark.hosts.settings.model import Launcher, Wiring


class Setup:
    """Nothing is written until the installer carries out `plan`.

    A host that was found and not `named` is treated gently: a reader stays one, and a rules-file host that cannot
    be wired is only `skipped`, with the reason.
    """

    def __init__(self, installer: Installer, wirings: Sequence[Wiring], launcher: Launcher, *, named: bool) -> None:
        self._answers = launcher.options
        self.skipped: dict[str, str] = {}
        readers: list[str] = []
        if not named:
            self.skipped = installer.refusals([wiring for wiring in wirings if not wiring.has_transcripts], launcher)
            readers = [name for name, options in installer.record().hosts.items() if options.get("read_only")]
        self.wirings = [wiring for wiring in wirings if wiring.name not in self.skipped]
        self.plan = installer.plan_setup(self.wirings, launcher, readers)
        self.recorded_hosts = [
            wiring.name
            for wiring in self.wirings
            if wiring.has_transcripts and not launcher.read_only and wiring.name not in readers
        ]

    def advice(self, folder: str) -> list[str]:
        """What is left for the user to do. `folder` is where to look for other tools' memory."""
        changed = {change.host for change in self.plan.changes}
        lines = [f"{w.title}: {w.advice}" for w in self.wirings if w.advice and (w.name in changed or w.problems())]
        lines += [
            f"{wiring.title}: {offer.reason} {offer.question} Run `mnemark setup {wiring.name} --with {offer.name}`."
            for wiring in self.wirings
            for offer in wiring.offers
            if not self._answers.get(offer.name)
            if offer.is_advised or (offer.name not in self._answers and wiring.name in changed)
        ]
        lines += [f"{name} was left out: {reason}" for name, reason in self.skipped.items()]
        # Claude Code's own memory is read where it is.
        stores = [store for store in discover(folder) if store.format != claude_code_auto_memory.NAME]
        imports = [f"There is {store.format} memory here. To bring it in: {store.command}" for store in stores]
        return lines + (imports or ["`mnemark import` lists other tools' memory that can be brought in."])
