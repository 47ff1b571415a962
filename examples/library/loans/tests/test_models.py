from datetime import date

from django.test import TestCase

from loans.models import Book, Shelf


class BookTests(TestCase):
    def test_a_new_book_is_available(self):
        self.assertTrue(Book(title="Persuasion").is_available())

    def test_a_loan_lasts_three_weeks(self):
        book = Book.objects.create(title="Persuasion")
        book.lend(date(2030, 1, 1))
        self.assertEqual(book.due, date(2030, 1, 22))


class ShelfTests(TestCase):
    def test_the_migrations_add_the_shelves(self):
        self.assertEqual(Shelf.objects.count(), 2)
