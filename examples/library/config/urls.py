from django.urls import path
from loans import views

urlpatterns = [
    path("books/", views.catalogue),
    path("books/<int:number>/", views.book),
    path("books/<int:number>/borrow/", views.borrow),
]
