from report import describe
