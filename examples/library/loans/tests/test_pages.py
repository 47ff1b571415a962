from django.test import TestCase


class PageTests(TestCase):
    fixtures = ("books",)

    def test_the_catalogue_lists_the_books(self):
        self.assertContains(self.client.get("/books/"), "<p>Middlemarch</p>")

    def test_a_book_shows_that_it_is_on_loan(self):
        self.assertContains(self.client.get("/books/2/"), "Emma is on loan.")
