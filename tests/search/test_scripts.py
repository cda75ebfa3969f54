"""Text that is not English."""

from mnemark.session.recall import matching_words

NOTES = {
    "thai-token": "ระบบต้องตรวจสอบโทเค็นก่อนเข้าสู่ระบบ",
    "thai-port": "ฐานข้อมูลใช้พอร์ตใหม่",
    "hindi-vault": "डेटाबेस का पासवर्ड तिजोरी में है",
    "hindi-book": "किताब सब के पास है",
    "russian": "Кэш очищается при развёртывании сервиса",
    "arabic": "كَتَبَ المطور الاختبار",
    "german": "Die Straße ist gesperrt",
    "vietnamese": "Đăng nhập cần mã xác thực",
    "polish": "Błąd połączenia",
    "greek": "Ο διακομιστής είναι αργός",
    "japanese": "バグとハグ",
    "engine": "The engine is in C++17",
    "client": "The client is in C#",
    "plan": "Plan c is off",
}
QUERIES = {
    "thai-token": ("โทเค็น", "ตรวจสอบ"),
    "thai-port": ("พอร์ต",),
    "hindi-vault": ("पासवर्ड", "डेटाबेस"),
    "russian": ("развертывании", "сервис", "сервисов"),
    "arabic": ("كتب",),
    "german": ("strasse", "STRASSE"),
    "vietnamese": ("dang nhap",),
    "polish": ("blad", "połączenia"),
    "greek": ("διακομιστης", "ΔΙΑΚΟΜΙΣΤΗΣ"),
    "japanese": ("バグ",),
    "engine": ("c++",),
    "client": ("C#", "csharp"),
}


def test_a_word_finds_its_note_and_no_other(memory):
    for name, text in NOTES.items():
        memory.save(text, name=name, force=True)
    wanted = {query: [name] for name, queries in QUERIES.items() for query in queries}
    assert {query: [hit.name for hit in memory.search(query).hits] for query in wanted} == wanted
    assert len(matching_words(memory.workspace, "ช่วยแก้การตรวจสอบโทเค็นให้หน่อย")) == 1
    assert matching_words(memory.workspace, "ช่วยเปลี่ยนสีปุ่มในระบบให้หน่อย") == []


def test_the_snippet_is_cut_around_an_accented_word(memory, chat):
    chat.user("filler " * 200 + "le déploiement échoue " + "filler " * 200)
    memory.ingest(chat.path)
    assert "déploiement" in memory.search("déploiement").hits[0].snippet
