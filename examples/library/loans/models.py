from datetime import timedelta

from django.conf import settings
from django.db import models


class Shelf(models.Model):
    name = models.CharField(max_length=40, unique=True)


class Book(models.Model):
    title = models.CharField(max_length=200)
    due = models.DateField(null=True)

    def is_available(self):
        return self.due is None

    def lend(self, today):
        self.due = today + timedelta(days=settings.LOAN_DAYS)
        self.save()
