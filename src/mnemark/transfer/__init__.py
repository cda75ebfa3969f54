"""Taking memory elsewhere: attached folders, team notes, sync, moving the store, export."""
