from django.test import TransactionTestCase

from loans.models import Book


class BorrowingTests(TransactionTestCase):
    def test_a_book_can_be_borrowed_once(self):
        address = f"/books/{Book.objects.create(title='Emma').pk}/"
        answers = [self.client.post(f"{address}borrow/").status_code for _ in range(2)]
        self.assertEqual(answers, [201, 409])
        self.assertContains(self.client.get(address), "<h1>Town library</h1>")
