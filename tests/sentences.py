"""Prompts as people write them, most of them starting with letters that are keys."""

OPENINGS = [
    *("update your", "use your", "undo", "edit the", "Sync it", "Summarise", "buy", "guy"),
    *("yes", "you", "can you", "copy", "fix", "explain", "eye", "keep", "jest", "help me", "let's"),
    *("try", "tidy", "get", "next", "number", "run", "delete", "put", "build", "Yes,", "make"),
    *(
        "a",
        "add a",
        "and",
        "ask",
        "Also",
        "A",
        "so",
        "see",
        "ajax",
        "Run",
        "Undo",
        "Commit",
        "zoom",
    ),
]
WORDS = ["the", "file", "it", "up", "easy", "you", "fix", "buy", "Sync", "check", "src/a.py", "key"]
IN_OTHER_SCRIPTS = [
    *("исправь ошибку в этом файле", "вообще по делу", "на полу", "огни к баллу", "Фу, коллеги"),
    *("διόρθωσε το κόκκινο αρχείο", "και σε παρακαλώ", "תקן חלק חדש בקובץ", "שלום עולם"),
    *("أصلح هذا الملف من فضلك", "تتبع ثلاث ملفات", "ช่วยแก้ไฟล์นี้", "ดีมาก ร่ำรวย พร่ำ"),
    *("इस फ़ाइल को ठीक करो", "कृपया जाँच कर दो", "გაასწორე ეს ფაილი", "ուղղիր այս նիշքը"),
    *(
        "이 파일을 고쳐 줘 ㅋㅋㅋ",
        "ㅇㅇ 좋아",
        "このファイルをなおして",
        "いまのまちがい",
        "ｕｎｄｏ　ｙｏｕｒ",
    ),
]


def sentence(chance):
    return " ".join([chance.choice(OPENINGS), *chance.choices(WORDS, k=chance.randint(1, 4))])
