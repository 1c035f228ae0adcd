"""``textattack augment`` for our recipes. The stock command's own CSV handling corrupts slashes and quotes."""

import csv
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

from textattack_nmt.core.errors import InputError
from textattack_nmt.corpus.columns import NO_REFERENCE, Columns
from textattack_nmt.corpus.lines import read_lines
from textattack_nmt.corpus.spool import Spool
from textattack_nmt.corpus.tables import Table
from textattack_nmt.storage.files import open_atomic

from textattack.commands.augment_command import AugmentCommand


class CsvSafeAugmentCommand(AugmentCommand):
    augmenters: ClassVar[dict[str, Callable[..., Any]]] = {}

    @classmethod
    def register_subcommand(cls, main_parser: Any) -> None:
        AugmentCommand.register_subcommand(main_parser)
        main_parser.choices["augment"].set_defaults(func=cls())

    def run(self, args: Namespace) -> None:
        if args.interactive or args.recipe not in self.augmenters:
            return super().run(args)
        if not (args.input_csv and args.input_column and args.output_csv):
            raise InputError("augment needs --input-csv, --input-column and --output-csv")
        if Path(args.output_csv).exists() and not args.overwrite:
            raise InputError(f"{args.output_csv} exists; pass --overwrite to replace it")
        columns = Columns(args.input_column, (NO_REFERENCE,), None, None)
        table = Table(Spool(read_lines(args.input_csv, "utf-8")), args.input_csv, "csv", columns, "yes")
        rows, [column_index] = list(table), table.indices
        augmenter = self.augmenters[args.recipe](
            pct_words_to_swap=args.pct_words_to_swap, transformations_per_example=args.transformations_per_example
        )
        with open_atomic(Path(args.output_csv)) as file:
            writer = csv.writer(file)
            writer.writerow(table.names)
            for row, variants in zip(rows, augmenter.augment_many([row[column_index] for row in rows]), strict=True):
                texts = variants if args.exclude_original else [row[column_index], *variants]
                writer.writerows([*row[:column_index], text, *row[column_index + 1 :]] for text in texts)
        return None
