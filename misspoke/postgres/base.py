from typing import Any

from django.db.backends.postgresql import base


class DatabaseWrapper(base.DatabaseWrapper):
    def chunked_cursor(self) -> Any:
        """Only inside a transaction does PgBouncer keep us on the connection that has the cursor.

        Outside one, `iterator()` gets all its rows at once, so give it few columns or few rows.
        """
        return super().chunked_cursor() if self.in_atomic_block else self.cursor()
