"""What ranking knows about language without a model. The lists are general: none belongs to one project or field."""

from __future__ import annotations

STOP_WORDS = frozenset(
    """a about again all also am an and any are aren as at be because been being both but by can cannot cant
    could couldn d did didn didnt do does doesn doesnt doing don dont each for from had has have having
    he her here hers him his how i if im in into is isn isnt it its itself ive just let lets ll m me my
    no nor not of on or our ours please pls re s shall she should so some such t than that thats the
    their theirs them then there theres these they this those to too us ve very was wasn we were what
    whats when where whether which while who whom whose why will with won wont would you your yours""".split()
)

# Words that any conversation or any program has. Sharing one with a note says little.
_EVERYDAY = frozenset(
    """able above across actually add after afternoon against ago ahead allow almost alone along already always
    another answer anybody anyone anything anyway appear apply around ask away back bad become before
    begin behind below best better between big bit bottom bring call came care case cause change check
    choose clear close come continue cool correct couple create current day decent different done down
    during early easy either else end enough even ever every everyone everything exactly example explain
    fact far feel few find fine finish first fix follow found four full gave get give go goes gone good
    got great half hand happen hard hello help hey hi high hmm hold idea instead keep kind knew know
    large last late later least leave left less lgtm like little long look lot low made main make many
    matter may maybe mean might mind more morning most move much must name near need never new next nice
    nobody none nothing now number off often oh ok okay old once one only open other out over own part
    people per perfect place plain point possible pretty probably problem proceed put question quick
    quite rather read ready real really reason rest right run said same saw say second see seem seen set
    several short show side simple since single small someone something sometimes soon sorry sort sound
    start stay still stop stuff sure take tell thank thanks thing think though thought three through time
    today together told tomorrow took top try turn twice two under understand until up update use used
    user usual wait want way well went whole within without work write wrong wrote yeah year yep yes
    yesterday yet""".split()
)
_EVERYDAY |= frozenset(
    """agree agreed alright amazing approved awesome brilliant bye cheers evening excellent fantastic goodbye hiya howdy
    lol lovely nah nope np oops sweet thx ty welcome wonderful wow yo yup""".split()
)
# The grammar and greetings of Spanish, Portuguese, French, German, Italian and Russian, which would pass for names.
_EVERYDAY |= frozenset(
    """al como con cuando de del donde el en es esta este esto está gracias hay hola la las le lo los más mi muy para
    pero por porque puedes que qué se si sin sobre su sí todo un una vale ya ao com da das dos ela ele em essa esse isso
    mais mas na nas nos não obrigado olá os ou pela pelo pode sem sim tem um uma você au aux avec bonjour ce ces cette
    dans des du elle est et faire il je les mais merci ne nous oui par pas peux plus pour pourquoi qu qui sont sur tout
    tu une vous aber als auch auf aus bei bitte danke dass dem den der die doch ein eine einen einer für hallo ich ist
    ja kann kannst mit nach nein nicht noch nur oder sich sie sind um und vom von warum wenn werden wie wir wird zu zum
    zur alla anche che ciao dei della di gli grazie ma nel non più questo sono бы был вот все всё да для до его если
    есть же за из или как когда мне можно мы на не нет но от по пожалуйста почему привет при спасибо так то только ты
    уже что чтобы это""".split()
)

# Ordinary English and ordinary programming. Two or three of these in common mean something; one does not.
_COMMON = frozenset(
    """accept access account action active address admin agent alert algorithm align amount android animation
    api app append application approach area arg argument array arrive arrow article assert asset assign
    async attribute author auto automatic available average avoid await backend background badge balance
    banner bar base bash basic batch binary black blank block blog blue board body bold book bool boolean
    border bound box bracket branch break broke broken browser buffer bug build bundle business button
    buy byte cache calculate callback cancel capital capture card catch category cell center centre chain
    channel chapter char character chart chat checkbox child class clean cli click client clock clone
    cloud code collect collection color colour column combine comma command comment commit common company
    compare compile complete complex component compute condition config connect connection console const
    constant contain container content context contract control convert copy core corner cost count
    country cover crash cross css cursor custom customer cut cycle daily dark data database date dead
    deal debug decide decimal declare decorator deep default define delay delete demo depend describe
    description design detail dev develop developer device dialog dict dictionary diff difference digit
    direct directory disable disk display div divide doc docstring document documentation double download
    draft draw drive driver drop duplicate edge edit editor effect element email emoji empty enable
    engine english enter entry enum environment equal error escape event exact except exception exist
    exit expect export express expression extension external extra extract face factor fail failure fall
    false family fast feature feed fetch field figure file fill filter final flag flat flip float flow
    focus fold folder font food footer force forget form format forward frame free freeze fresh friend
    front frontend frozen function future game gap general generate generator generic git github global
    graph gray green grey grid group grow guide handle handler hang hash head header heading health heavy
    height helper hide hint history hit home hook host hour house hover html http icon id ignore image
    implement import important improve include increase indent index info information init inline inner
    input insert inside install instance instruction int integer interface internal interview invalid
    issue item iterate iterator java javascript job join js json jump key keyboard keyword kill label
    lambda land language latest launch layer layout lazy lead learn length letter level library licence
    license life lift light limit line link linux list listen live load local location lock log logic
    login logo loop lose lost lower lowercase mac machine macos manage manager manual map margin mark
    markdown market master match math max md measure media meet meeting member memory menu merge message
    method middle min minute mirror miss mobile modal mode model module money monitor month mount mouse
    multiple native nav navigation negative nest net network night node normal note notice null object
    offer office offset online operation operator option optional order origin original outer output
    outside override owner pack package pad padding page pair panel paper paragraph parallel param
    parameter parent parse parser partial partition party pass password past paste patch path pattern pay
    peak percent performance period person phone photo pick picker picture piece pin pipe pixel plan
    platform play plot pointer policy pool pop port position post power practice prefer prefix present
    press preview previous price primary print priority private process produce product profile program
    progress project promise prompt prop property protect provide public pull push py python quality
    query queue quiet quote raise random range rate raw reach react readable readme receive recent record
    recursion recursive red reduce refactor reference refresh regex region register regular relative
    release reload remain remember remind remote remove rename render repeat replace reply repo report
    repository request require reset resize resolve resource respond response restart restore result
    retry return reverse review rewrite role roll room root round route row rule runner rust safe sample
    save scale scan schedule school scope score scratch screen script scroll search section secure select
    send sent sentence separate sequence serve server service session setting setup shadow shape share
    sheet shell shift ship shop shortcut sidebar sign signal signature site size skip sleep slice slide
    slow smooth snippet soft software source space special speed spell split sql square src stack stage
    standard state statement static status step storage store story straight stream strict string strip
    strong struct structure stuck style subject submit success suggest suite sum summarise summarize
    summary support swap switch symbol sync syntax system tab table tag talk target task team template
    temporary term terminal test text theme thread throw ticket tidy timer tiny title toggle token tool
    tooltip total touch trace track trailing train transform translate tree trigger trim true ts tuple
    type typescript typo ui undefined undo unique unit unknown unused upgrade upload upper uppercase url
    util valid validate value var variable vector verify version vertical video view visible voice walk
    wall warn warning watch water web website week weekend weight white whitespace wide width window wire
    word worker world wrap wrapper yellow zero zone""".split()
)

# Chinese characters that mostly serve grammar. A pair with one of them in it is seldom a word.
PARTICLES = frozenset(
    "的了吗呢吧啊呀嘛是我你他她它们这那个些把被给帮请就都也还又很太在和与或而但不没有要么怎什哪啥一下里着得让"
)
PARTICLES |= frozenset(map(chr, range(0x3041, 0x3097)))  # hiragana
_COMMON_CHINESE = frozenset(
    """今天 明天 昨天 现在 时候 时间 之前 之后 以后 已经 可以 可能 应该 需要 问题 东西 地方 事情 情况 如果 因为 所以
    然后 直接 继续 开始 结束 完成 知道 觉得 看看 试试 谢谢 辛苦 麻烦 意思 区别 解释 说明 简单 例子 比如 其他
    所有 全部 每次 重新 修改 改成 改为 换成 变成 写成 添加 增加 删除 删掉 去掉 新建 创建 生成 使用 处理 实现
    运行 执行 检查 显示 支持 功能 方法 方式 函数 变量 参数 代码 文件 目录 项目 页面 按钮 标题 字体 颜色 图片
    样式 内容 文字 文本 字符 符串 数字 数组 列表 对象 类型 循环 注释 格式 名字 名称 命名 数据 信息 结果 返回
    错误 报错 失败 成功 测试 用户 系统 配置 设置 默认 版本 更新 同步 异步 模板 位置 大小 中文 英文 翻译 文档
    请求 接口 调用 输入 输出 打印 排序 计算 提交 合并 分支 本地 服务 工作 自己 出来 起来 上面 前面 后面 为什
    多少 如何 到底 通常 经常 否则 必须""".split()
)

# Forms of one word that a stemmer does not bring together, and usual abbreviations.
_FORMS = """
    begin began begun, break broke broken, bring brought, build built, buy bought, catch caught, child children kid,
    choose chose chosen, come came, draw drew drawn, drive drove driven, eat ate eaten, fall fell fallen, feel felt,
    find found, fly flew flown, forget forgot forgotten, freeze froze frozen, give gave given, go went gone, grow
    grew grown, hear heard, hide hid hidden, hold held, keep kept, know knew known, lead led, lose lost, make made,
    meet met, pay paid, person people, ride rode, run ran, see saw seen, sell sold, send sent, sing sang sung, sleep
    slept, speak spoke spoken, spend spent, stick stuck, swim swam, take took taken, teach taught, think thought,
    throw threw thrown, win won, write wrote written, index indices, analyse analyze analysis, behaviour behavior,
    colour color, favourite favorite, licence license, grey gray, centre center, catalogue catalog, app application,
    arg argument, auth authentication, cert certificate, config configuration, db database, dep deps dependency, dev
    development, dir directory folder, doc documentation, env environment, fn func function, i18n
    internationalization internationalisation, a11y accessibility, js javascript, ts typescript, k8s kubernetes, lib
    library, min minute, msg message, param parameter, perf performance, pg postgres postgresql, pic picture photo,
    pkg package, pr pull_request, prod production, repo repository, sec second, spec specification, tz timezone
    time_zone, ui user_interface, var variable, e2e end_to_end, rollback roll_back, login log_in sign_in signin,
    logout log_out sign_out, signup sign_up, setup set_up, backup back_up, timeout time_out, frontend front_end,
    backend back_end, cleanup clean_up, deploy deployment, paging pagination paginate, verify verification, notify
    notification, expire expiry expiration, fail failure, decide decision, delete deletion, erase erasure
"""
# Words that often stand for each other in talk about software.
_RELATED = """
    delete remove drop erase purge get_rid, add create insert, bug defect issue, error exception failure crash, fix
    repair patch, slow latency sluggish lag performance, fast quick speed, deploy release ship rollout publish,
    rollback revert undo, secret password credential api_key token, login authentication session, permission access
    privilege role, column field attribute, row record entry, table grid list, chart graph plot diagram, colour
    palette theme, job task worker, schedule cron nightly periodic, config setting option, dependency package
    library, upgrade bump update, endpoint route api, log logging trace, monitor alert metric dashboard, cache
    stale, duplicate twice double idempotent, retry resend again, limit cap quota throttle, concurrent parallel
    simultaneous, flaky intermittent sporadic random, mock stub fake, lint format style, money price currency amount
    cost, pay charge bill invoice, time clock timezone utc, email mail, notification alert callback webhook, image
    picture photo, big large huge, small tiny, customer client user, outage down incident downtime, start launch
    boot, stop halt kill shutdown, block hang stuck freeze lock, memory ram oom, disk storage space, translate
    locale i18n language, review pr, private personal pii privacy gdpr, encrypt tls ssl certificate, migration
    schema, test spec, ci pipeline, branch merge rebase, disable turn_off, enable turn_on, search lookup query,
    upload import, download export, text copy wording, mobile phone, docs guide manual runbook, owner maintainer
    contact, truncate cut shorten, order sequence sort, corrupt damaged garbled mangled broken, lose missing vanish
    disappear gone, empty blank null, wait delay late behind lag, expire timeout ttl, old previous earlier legacy
    deprecated, rename name naming, move migrate transfer, save store persist write, load read fetch, send post
    dispatch emit, receive arrive incoming, reject refuse deny forbid, allow permit approve, check verify validate,
    warn alert notify page, show display render, hide mask redact conceal, screen page view ui, button control
    widget, font typeface text, sound audio music, video movie clip, mac macos apple, phone android ios iphone,
    laptop desktop computer machine, server host instance node, network connection offline wifi, link url address,
    folder path location, copy clone duplicate, combine merge join, split separate divide, replace swap substitute,
    refactor cleanup restructure, size length width, grow increase climb leak, shrink reduce compress minify, bundle
    build compile, install setup provision, restart reboot reload, backup snapshot restore dump, sync replicate
    mirror replica, queue backlog, batch bulk chunk, report export spreadsheet csv excel, analytics telemetry
    tracking, ticket issue task story, meeting call standup, deadline due date, holiday vacation away leave, night
    overnight nightly midnight, weekend saturday sunday, refund reimburse chargeback, discount coupon promotion, tax
    vat, buy purchase order checkout, subscription plan tier, account profile user, register signup onboarding,
    legal licence compliance contract, security vulnerability exploit, spam abuse bot, accessibility screen_reader
    contrast, stutter hitch jank spike, advert ad marketing campaign, staging sandbox preview, production live
"""
# A kind of thing, then examples: "which database?" is answered by a text that only says Postgres.
_KINDS = """
    database postgres postgresql mysql mariadb sqlite mongodb dynamodb oracle, framework django flask fastapi rails
    laravel spring express nestjs next_js react vue angular svelte pytest jest vitest junit, language python
    javascript typescript java kotlin swift rust golang ruby php, manager npm pnpm yarn bun pip uv poetry cargo
    conda, linter eslint ruff flake8 pylint biome clippy, formatter prettier black ruff biome gofmt, orm sqlalchemy
    prisma hibernate drizzle typeorm, cloud aws gcp azure, browser chrome firefox safari, editor vim neovim emacs
    vscode intellij, payment stripe paypal adyen, queue kafka rabbitmq sqs celery, container docker podman
    kubernetes, os linux macos windows ubuntu debian, shell bash zsh fish powershell, currency usd eur gbp jpy
    dollar euro yen
"""


def base_forms(word: str) -> list[str]:
    """`word`, and what it may be without its ending."""
    found = [word]
    for ending in ("s", "es", "ed", "ing", "ly", "er", "ies", "ied"):
        if word.endswith(ending) and len(stem := word[: -len(ending)]) > 1:
            found += [stem + "y"] if ending in ("ies", "ied") else [stem, stem + "e"]
            if stem[-1] == stem[-2]:
                found.append(stem[:-1])
    return found


def is_everyday(word: str) -> bool:
    return word in STOP_WORDS or not _EVERYDAY.isdisjoint(base_forms(word))


def is_common(word: str) -> bool:
    return word in _COMMON_CHINESE or not _COMMON.isdisjoint(base_forms(word))


def other_forms(word: str) -> list[str]:
    return _grouped_with(word, _FORM_GROUPS)


def related(word: str) -> list[str]:
    kinds = [group for group in _KIND_GROUPS if group[0] in base_forms(word)]
    return _grouped_with(word, _RELATED_GROUPS + kinds)


def _grouped_with(word: str, groups: list[list[str]]) -> list[str]:
    bases = set(base_forms(word))
    found = (other for group in groups if not bases.isdisjoint(group) for other in group if other not in bases)
    return [other.replace("_", " ") for other in dict.fromkeys(found)]


_FORM_GROUPS = [group.split() for group in _FORMS.split(",")]
_RELATED_GROUPS = [group.split() for group in _RELATED.split(",")]
_KIND_GROUPS = [group.split() for group in _KINDS.split(",")]
