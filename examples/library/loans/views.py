from datetime import date

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from loans.models import Book


def catalogue(request):
    return render(request, "loans/catalogue.html", {"books": Book.objects.order_by("title")})


def book(request, number):
    return render(request, "loans/book.html", {"book": get_object_or_404(Book, pk=number)})


def borrow(request, number):
    wanted = get_object_or_404(Book, pk=number)
    if not wanted.is_available():
        return HttpResponse(status=409)
    wanted.lend(date.today())
    return HttpResponse(status=201)
